"""A file cut into cells, before anything is known of what they mean."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from engine.data.reading.limits import MOST_CELLS, MOST_COLUMNS, MOST_ROWS, SPARE_ROWS, too_many

Row = list[str]


@dataclass(frozen=True)
class Format:
    encoding: str = ""
    separator: str = ""
    sheet: str = ""
    sheets: tuple[str, ...] = ()


@dataclass(frozen=True)
class Records:
    rows: list[Row]  # blank lines are absent, and show as gaps in `lines`
    lines: list[int]  # where each row starts, counted from 1
    format: Format
    notes: list[str] = field(default_factory=list)


def gather(numbered: Iterable[tuple[int, Row]]) -> tuple[list[Row], list[int]]:
    """Stops as soon as a limit is passed."""
    rows, lines, cells, filled = [], [], 0, 0
    for line, row in numbered:
        if not row:
            continue
        rows.append(row)
        lines.append(line)
        cells, filled = cells + len(row), filled + any(row)
        if filled > MOST_ROWS + SPARE_ROWS:
            raise too_many("rows", MOST_ROWS)
        if len(row) > MOST_COLUMNS and len(row) - row.count("") > MOST_COLUMNS:
            raise too_many("columns", MOST_COLUMNS)
        if cells > MOST_CELLS:
            raise too_many("cells", MOST_CELLS)
    return rows, lines
