"""Readable names for tokens, taken from the text itself, since a token may hold only part of a character."""

import re
from collections import Counter
from collections.abc import Sequence

Span = tuple[int, int]  # the characters that a token touches: start, end


def well_formed(text: str) -> str:
    """The text with U+FFFD for each lone surrogate, which UTF-8 cannot spell."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def visible(text: str) -> str:
    """The text with spaces drawn and unprintable characters escaped."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text).replace(" ", "␣")


def label_spans(text: str, spans: Sequence[Span]) -> tuple[str, ...]:
    """A label for each token. Three tokens that share 猫 read 猫(1/3), 猫(2/3), 猫(3/3)."""
    sharing = Counter(at for span in spans for at in range(*span))
    seen: Counter[int] = Counter()

    def character(at: int) -> str:
        seen[at] += 1
        return visible(text[at]) + (f"({seen[at]}/{sharing[at]})" if sharing[at] > 1 else "")

    return tuple("".join(character(at) for at in range(*span)) for span in spans)
