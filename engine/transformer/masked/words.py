"""Typed text as whole words, so that models with different tokenizers face the same blanks."""

import re
from dataclasses import dataclass
from itertools import accumulate

from engine.transformer.masked.text import WORD, film_tokenizer
from engine.transformer.tokens import MAX_TOKENS, cut_notice

BLANK = "___"
_TYPED_BLANK = r"(?i:\[MASK\])|_+(?!\w)"
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese, where each character counts as a word


@dataclass(frozen=True)
class Words:
    """Never empty: a text with no word that fits becomes one blank."""

    words: tuple[str, ...]
    tokens: int  # in all, [CLS] included
    cut: int  # how many of those did not fit

    @property
    def notice(self) -> str:
        return cut_notice(self.tokens - self.cut, self.cut)

    @property
    def opening(self) -> int:
        """The first typed blank, or else the middle word."""
        return self.words.index(BLANK) if BLANK in self.words else len(self.words) // 2


def word_ids(word: str) -> list[int]:
    return film_tokenizer().encode(word).ids


def split_words(text: str) -> Words:
    spaced = re.sub(f"[{_UNSPACED}]", r" \g<0> ", text)
    found = re.finditer(f"(?P<blank>{_TYPED_BLANK})|{WORD}", spaced)
    words = [BLANK if match["blank"] else match[0] for match in found]
    used = list(accumulate((1 if word == BLANK else len(word_ids(word)) for word in words), initial=1))
    kept = sum(count <= MAX_TOKENS for count in used[1:])
    return Words(tuple(words[:kept]) or (BLANK,), used[-1], used[-1] - used[kept])
