"""The embedded children's stories. The held-out part never trains a tokenizer or a model."""

import re
from functools import cache
from typing import Literal

import assets

Part = Literal["train", "held-out"]


@cache
def stories(part: Part) -> str:
    """Plain ASCII text, one paragraph a line."""
    return (assets.FOLDER / "text" / f"stories-{part}.txt").read_text("utf-8")


def sentence_starts(text: str) -> list[int]:
    """Where each paragraph starts, and each capital or quotation that follows the end of a sentence."""
    before_a_sentence = r"""^(?=.)|(?<!Mr)(?<!Mrs)[.!?]["']? (?=["']?[A-Z])"""
    return [match.end() for match in re.finditer(before_a_sentence, text, flags=re.MULTILINE)]
