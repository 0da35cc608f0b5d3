"""From typed text to the tokens that a model reads."""

from dataclasses import dataclass
from functools import cache

from tokenizers import Tokenizer

import assets
from engine.transformer.labels import label_spans, visible, well_formed

TOKENIZER_FILE = assets.FOLDER / "models" / "stories-tokenizer.json"
BEGIN = "[BEGIN]"
MAX_TOKENS = 128  # the begin token included


@dataclass(frozen=True)
class Tokens:
    """A text as the model reads it, starting with the begin token."""

    ids: tuple[int, ...]
    labels: tuple[str, ...]
    text: str  # the part that fitted
    cut: int  # how many tokens did not fit

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def notice(self) -> str:
        """What to tell someone whose text was cut; empty if it all fitted."""
        if not self.cut:
            return ""
        return (
            f"The text was cut: the model reads the first {len(self)} of its {len(self) + self.cut} tokens."
        )


@cache
def story_tokenizer() -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(TOKENIZER_FILE))
    tokenizer.encode_special_tokens = True  # a typed "[BEGIN]" is ordinary text
    return tokenizer


@cache
def vocabulary() -> dict[str, int]:
    return story_tokenizer().get_vocab()


def tokenize(text: str, limit: int = MAX_TOKENS) -> Tokens:
    text = well_formed(text)
    encoded = story_tokenizer().encode(text)
    kept = min(len(encoded), limit - 1)
    return Tokens(
        ids=(vocabulary()[BEGIN], *encoded.ids[:kept]),
        labels=(BEGIN, *label_spans(text, encoded.offsets)[:kept]),
        text=text[: encoded.offsets[kept - 1][1]] if kept else "",
        cut=len(encoded) - kept,
    )


def swap_token(text: str, position: int, replacement: str) -> str:
    """The text with one token replaced, or the last if there are too few. The begin token, at 0, stays."""
    if position == 0:
        return text
    start, end = [(0, 0), *story_tokenizer().encode(text).offsets][: position + 1][-1]
    space = " " if text[start:end].startswith(" ") and replacement.strip() else ""
    return text[:start] + space + replacement.strip() + text[end:]


def vocabulary_label(token_id: int) -> str:
    """The label of a token outside any text, such as a guess."""
    return visible(story_tokenizer().decode([token_id], skip_special_tokens=False))
