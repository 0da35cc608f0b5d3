"""Prints the processor time of each experiment's default job, beside a plain training loop in the same run.

python -m benchmarks.default_jobs
"""

from collections.abc import Callable
from functools import partial
from statistics import median
from time import process_time

import torch
from threadpoolctl import threadpool_limits
from torch.nn import functional as F

import engine
from engine.continual.networks import Classifier
from engine.devices import reproducible


def plain_loop(seed: int) -> None:
    """As many steps as naive training on `classifier-bias` takes, with no data handling or recording."""
    with reproducible(seed, "cpu"):
        network, x, y = Classifier(784, 128, 10), torch.randn(64, 784), torch.randint(10, (64,))
        optimizer = torch.optim.SGD(network.parameters(), lr=0.05)
        for _ in range(240):
            optimizer.zero_grad()
            F.cross_entropy(network(x), y).backward()
            optimizer.step()


def seconds(job: Callable[..., object]) -> float:
    """The median of three new seeds, after a first run has loaded the data."""
    job(seed=0)
    times = []
    for seed in (1, 2, 3):
        start = process_time()
        job(seed=seed)
        times.append(process_time() - start)
    return median(times)


def main() -> None:
    with threadpool_limits(1):
        floor = seconds(plain_loop)
        print(
            f"| Job | CPU seconds | Times the plain loop |\n|---|---|---|\n| Plain loop | {floor:.2f} | 1.0 |"
        )
        for name in engine.experiments():
            taken = seconds(partial(engine.run, name, device="cpu"))
            print(f"| `{name}` | {taken:.2f} | {taken / floor:.1f} |", flush=True)


if __name__ == "__main__":
    main()
