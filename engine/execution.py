"""Runs one experiment in this process: seeded, timed, and on the CPU if the GPU fails."""

from dataclasses import replace
from time import perf_counter
from typing import Any

from engine import registry
from engine.experiment import Context, Experiment, Run
from engine.settings import Settings


def run(experiment: str, /, *, device: str = "auto", **settings: Any) -> Run:
    """Run an experiment by name, such as `run("hat", tasks=3)`. Bad input raises LearnscopeError."""
    return execute(registry.load(experiment).settings.parse(settings), Context(device))


def execute(settings: Settings, context: Context) -> Run:
    experiment = registry.load(settings.experiment)
    for download in settings.missing():
        download.fetch(context.progress)
    if not experiment.uses_torch:
        return _timed(experiment, settings, replace(context, device="cpu"))

    from engine import devices  # torch takes seconds to load, and trees do without it

    device = devices.choose(context.device)
    devices.warm_up()
    try:
        with devices.reproducible(settings.seed, device):
            return _timed(experiment, settings, replace(context, device=device))
    except (RuntimeError, TypeError) as error:  # MPS refuses a data type with a TypeError
        if device == "cpu":
            raise
        cause = str(error).partition("\n")[0][:120]
    on_cpu = execute(settings, replace(context, device="cpu"))
    return replace(on_cpu, notice=f"The GPU ({device}) failed, so this ran on the CPU. It said: {cause}")


def _timed(experiment: Experiment, settings: Settings, context: Context) -> Run:
    start = perf_counter()
    result = experiment.run(settings, context)
    return Run(settings, result, context.device, perf_counter() - start)
