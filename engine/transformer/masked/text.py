"""Sentences about films, and their tokens. The test part never trains a tokenizer or a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
from tokenizers import Tokenizer

import assets
from engine.transformer.tokens import MAX_TOKENS

Part = Literal["train", "test"]

CLASS_NAMES = ("plot", "review")
TOKENIZER_FILE = assets.FOLDER / "models" / "films-tokenizer.json"
SPECIAL_TOKENS = ("[PAD]", "[CLS]", "[MASK]")
PAD, CLS, MASK = range(len(SPECIAL_TOKENS))
WORD = r"\w+(?:'\w+)*|[^\w\s]"  # or one mark of punctuation


@dataclass(frozen=True)
class Sentences:
    texts: tuple[str, ...]
    classes: np.ndarray  # indices into CLASS_NAMES


def sentence_file(part: Part) -> Path:
    return assets.FOLDER / "text" / f"films-{part}.txt"


@cache
def film_sentences(part: Part) -> Sentences:
    rows = [line.split("\t") for line in sentence_file(part).read_text("utf-8").splitlines()]
    return Sentences(tuple(text for _, text in rows), np.array([CLASS_NAMES.index(name) for name, _ in rows]))


@cache
def film_tokenizer() -> Tokenizer:
    return Tokenizer.from_file(str(TOKENIZER_FILE))


def token_rows(texts: Sequence[str]) -> np.ndarray:
    """Token ids, (texts, longest): [CLS], the text, then padding."""
    return padded([[CLS, *film_tokenizer().encode(text).ids][:MAX_TOKENS] for text in texts])


def padded(rows: Sequence[Sequence[int]]) -> np.ndarray:
    ids = np.full((len(rows), max(map(len, rows))), PAD)
    for at, row in enumerate(rows):
        ids[at, : len(row)] = row
    return ids


@cache
def part_ids(part: Part) -> np.ndarray:
    return token_rows(film_sentences(part).texts)
