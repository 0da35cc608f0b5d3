"""From typed text to the tokens that a model reads."""

from dataclasses import dataclass
from functools import cache

from tokenizers import Tokenizer

import assets
from engine.hub import DISTILGPT2
from engine.transformer.labels import label_spans, visible, well_formed

TOKENIZER_FILE = assets.FOLDER / "models" / "stories-tokenizer.json"
BEGIN = "[BEGIN]"
MAX_TOKENS = 128  # the begin token included
STORIES, GPT2 = "built-in", "distilgpt2"  # the models, each with a tokenizer of its own
END_OF_TEXT = "<|endoftext|>"  # GPT-2 learned with this between documents, so it serves as the begin token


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
        return cut_notice(len(self), self.cut)


def cut_notice(kept: int, cut: int) -> str:
    """What to tell someone whose text was cut; empty if it all fitted."""
    return f"The text was cut to the first {kept} of its {kept + cut:,} tokens." if cut else ""


@cache
def story_tokenizer() -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(TOKENIZER_FILE))
    tokenizer.encode_special_tokens = True  # a typed "[BEGIN]" is ordinary text
    return tokenizer


@cache
def tokenizer_of(model: str) -> Tokenizer:
    if model == STORIES:
        return story_tokenizer()
    tokenizer = Tokenizer.from_file(str(DISTILGPT2.folder() / "tokenizer.json"))
    tokenizer.encode_special_tokens = True
    return tokenizer


@cache
def vocabulary(model: str = STORIES) -> dict[str, int]:
    return tokenizer_of(model).get_vocab()


def begin_id(model: str) -> int:
    return vocabulary(model)[BEGIN if model == STORIES else END_OF_TEXT]


def tokenize(text: str, limit: int = MAX_TOKENS, model: str = STORIES) -> Tokens:
    text = well_formed(text)
    encoded = tokenizer_of(model).encode(text)
    kept = min(len(encoded), limit - 1)
    return Tokens(
        ids=(begin_id(model), *encoded.ids[:kept]),
        labels=(BEGIN, *label_spans(text, encoded.offsets)[:kept]),
        text=text[: encoded.offsets[kept - 1][1]] if kept else "",
        cut=len(encoded) - kept,
    )


def swap_token(text: str, position: int, replacement: str, model: str = STORIES) -> str:
    """The text with one token replaced, or the last if there are too few. The begin token, at 0, stays."""
    if position == 0:
        return text
    start, end = [(0, 0), *tokenizer_of(model).encode(text).offsets][: position + 1][-1]
    space = " " if text[start:end].startswith(" ") and replacement.strip() else ""
    return text[:start] + space + replacement.strip() + text[end:]


def vocabulary_label(token_id: int, model: str = STORIES) -> str:
    """The label of a token outside any text, such as a guess. Part of a character reads like \\xe7."""
    piece = tokenizer_of(model).id_to_token(token_id) or ""
    if piece == END_OF_TEXT:
        return "[END]"
    return visible(bytes(map(_BYTES.__getitem__, piece)).decode(errors="backslashreplace"))


# Byte-level BPE spells a printable byte as itself, and the others, in order, from U+0100 on.
_PRINTABLE = [byte for byte in range(256) if chr(byte).isprintable() and chr(byte) != " "]
_OTHERS = [byte for byte in range(256) if byte not in _PRINTABLE]
_BYTES = {chr(byte): byte for byte in _PRINTABLE} | {chr(256 + at): byte for at, byte in enumerate(_OTHERS)}
