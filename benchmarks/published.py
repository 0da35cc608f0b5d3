"""Runs four published protocols on full MNIST through the engine, and prints a Markdown table.

    python -m benchmarks.published [--seeds 3] [--device cpu]

MNIST is read from LEARNSCOPE_DATA, and downloaded if it is not there.
"""

import argparse
import statistics
import sys
from dataclasses import dataclass
from typing import Any

import engine
from engine.continual.settings import ALL


@dataclass(frozen=True)
class Protocol:
    source: str
    name: str
    published: float  # accuracy, in %
    experiment: str
    settings: dict[str, Any]
    metric: str = "accuracy"


HSU, VAN_DE_VEN = "Hsu et al. 2018", "van de Ven and Tolias 2018"
GIVEN = "accuracy_task_given"
SPLIT = {"hidden": 400, "optimizer": "adam", "lr": 1e-3, "batch_size": 128, "epochs": 4}
REPLAY = SPLIT | {"method": "replay", "replay": "balanced"}
LWF = SPLIT | {"method": "lwf", "steps": 2000}
# The authors' code has 2,000 units a layer and up to 200 epochs, which would take hours of one core.
HAT = {"tasks": 2, "hidden": 400, "batch_size": 64, "lr": 0.05, "epochs": 10}
SUPSUP = {"stream": "permuted", "hidden": 300, "outputs": 100, "lr": 1e-4, "batch_size": 128, "epochs": 1}

PROTOCOLS = (
    Protocol(HSU, "Naive", 19.71, "forgetting", SPLIT),
    Protocol(HSU, "Replay, memory 1,100", 90.78, "forgetting", REPLAY | {"memory": 1100}),
    Protocol(HSU, "Replay, memory 4,400", 95.59, "forgetting", REPLAY | {"memory": 4400}),
    Protocol(HSU, "Joint", 97.53, "forgetting", SPLIT | {"method": "joint"}),
    Protocol(VAN_DE_VEN, "LwF, task label given", 99.60, "forgetting", LWF | {"heads": "per-task"}, GIVEN),
    Protocol(VAN_DE_VEN, "LwF", 24.17, "forgetting", LWF),
    Protocol("Serrà et al. 2018", "HAT, task label given", 99.0, "hat", HAT, GIVEN),
    Protocol("The SupSup authors' notebook", "SupSup, task label given", 92.37, "supsup", SUPSUP, GIVEN),
)


def measure(protocol: Protocol, seed: int, device: str) -> float:
    settings = protocol.settings | {"dataset": "mnist-full", "train_per_class": ALL, "seed": seed}
    return 100 * engine.run(protocol.experiment, device=device, **settings).metrics[protocol.metric]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=3, choices=range(1, 101), metavar="N")
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    print(
        "| Source | Protocol | Published, % | Ours, mean | Ours, range | "
        "Difference |\n|---|---|---|---|---|---|"
    )
    for protocol in PROTOCOLS:
        try:
            ours = [measure(protocol, seed, options.device) for seed in range(options.seeds)]
        except engine.LearnscopeError as error:
            sys.exit(str(error))
        mean = statistics.mean(ours)
        figures = f"{mean:.2f} | {min(ours):.2f} to {max(ours):.2f} | {mean - protocol.published:+.2f}"
        print(f"| {protocol.source} | {protocol.name} | {protocol.published:.2f} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
