"""Progress on standard error, for the command line."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from engine.experiment import Progress


@contextmanager
def progress_bar() -> Iterator[Progress]:
    layout = "{desc} {percentage:3.0f}%|{bar:30}|"
    pause = 0.1 if sys.stderr.isatty() else 2.0  # a log file keeps every update
    with tqdm(total=1.0, bar_format=layout, leave=False, delay=0.2, miniters=0, mininterval=pause) as bar:

        def progress(fraction: float, doing: str) -> None:
            bar.set_description_str(doing, refresh=False)
            bar.update(min(fraction, 1.0) - bar.n)

        yield progress
