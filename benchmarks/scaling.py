"""Time and memory on ten times the data.

python -m benchmarks.scaling
"""

import tempfile
import tracemalloc
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

import engine
from benchmarks.timing import best_times


def peak_megabytes(name: str, settings: dict[str, Any]) -> float:
    """Of Python's and NumPy's memory. Tensors on the CPU are NumPy's, where they hold the data."""
    tracemalloc.start()
    engine.run(name, device="cpu", **settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def row(name: str, sizes: str, small: dict[str, Any], large: dict[str, Any]) -> None:
    short, long = best_times(2, *(partial(engine.run, name, device="cpu", **each) for each in (small, large)))
    little, much = (peak_megabytes(name, each) for each in (small, large))
    print(f"| `{name}` | {sizes} | {long / short:.1f} ({long:.2f} s) | {much / little:.1f} ({much:.0f} MB) |")


def table_file(folder: str, rows: int) -> Path:
    x, y = make_classification(rows, 20, n_informative=10, random_state=0)
    pd.DataFrame(x).add_prefix("x").assign(y=y).to_csv(path := Path(folder, f"{rows}.csv"), index=False)
    return path


def main() -> None:
    print("| Job | Data | Times the time | Times the peak memory |\n|---|---|---|---|")
    for name in ("classifier-bias", "hat", "supsup", "expert-gate", "slda"):
        small, large = ({"train_per_class": count, "stream": "split"} for count in (100, 1000))
        if name in ("classifier-bias", "slda"):
            del small["stream"], large["stream"]
        row(name, "100 to 1,000 images a class", small, large)
    with tempfile.TemporaryDirectory() as folder:
        few, many = (table_file(folder, rows) for rows in (2_000, 20_000))
        row("tree", "2,000 to 20,000 rows", {"data": few}, {"data": many})
        row("forest", "2,000 to 20,000 rows", {"data": few, "trees": 25}, {"data": many, "trees": 25})


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
