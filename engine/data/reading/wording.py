"""Phrases for notes, which must stay short however much they cover."""

from collections.abc import Iterable, Sequence

from engine.settings import quoted

SHOWN = 4


def listed(items: Sequence[object]) -> str:
    words = [str(item) for item in items[:SHOWN]]
    if len(items) > SHOWN:
        words.append(f"{len(items) - SHOWN:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def named(names: Iterable[str]) -> str:
    return listed([quoted(name) for name in names])


def lines_named(lines: Sequence[int]) -> str:
    if len(lines) > 2 and lines[-1] - lines[0] == len(lines) - 1:
        return f"lines {lines[0]} to {lines[-1]}"
    return f"line{'s' * (len(lines) > 1)} {listed(lines)}"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * int(count != 1)}"
