"""Times each default job on the CPU and on the GPU, in one run.

python -m benchmarks.gpu
"""

import sys

import engine
from engine import devices, registry


def wall_seconds(name: str, device: str) -> float:
    """The best of three, the first of which loads the data and starts the device."""
    runs = [engine.run(name, device=device, seed=seed) for seed in range(3)]
    if notice := next((run.notice for run in runs if run.notice), ""):
        sys.exit(f"{name}: {notice}")
    return min(run.seconds for run in runs)


def main() -> None:
    gpu = devices.choose("auto")
    if gpu == "cpu":
        sys.exit("This computer has no GPU that PyTorch can use.")
    print(f"| Job | CPU, one thread | {gpu} | Times as fast |\n|---|---|---|---|")
    for name in engine.experiments():
        if registry.load(name).uses_torch:
            on_cpu, on_gpu = (wall_seconds(name, device) for device in ("cpu", gpu))
            print(f"| `{name}` | {on_cpu:.2f} s | {on_gpu:.2f} s | {on_cpu / on_gpu:.1f} |", flush=True)


if __name__ == "__main__":
    main()
