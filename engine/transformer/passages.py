"""Stretches of the stories that start as typed text does: the begin token, then the start of a sentence."""

import numpy as np

from engine.data.text import Part, sentence_starts, stories
from engine.transformer.tokens import BEGIN, story_tokenizer

CHARACTERS_PER_TOKEN = 6  # more than any stretch of the stories needs


def passages(part: Part, length: int) -> np.ndarray:
    """Token ids, (passages, length): one passage from each sentence, so neighbours overlap."""
    text, tokenizer = stories(part), story_tokenizer()
    stretches = (text[start : start + CHARACTERS_PER_TOKEN * length] for start in sentence_starts(text))
    rows = ([tokenizer.token_to_id(BEGIN), *tokenizer.encode(stretch).ids] for stretch in stretches)
    return np.array([row[:length] for row in rows if len(row) >= length])
