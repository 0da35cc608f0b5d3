import subprocess
import sys

import pytest
import torch

import engine
from engine import devices
from engine.continual.experiments.classifier_bias import ClassifierBiasSettings
from engine.experiment import Experiment, Result


def pretend(monkeypatch, present, run):
    monkeypatch.setattr(devices, "available", lambda: present)
    monkeypatch.setattr("engine.registry.load", lambda name: Experiment(ClassifierBiasSettings, run))


@pytest.mark.parametrize(
    ("present", "wanted", "chosen"),
    [
        (["cuda:0", "cuda:1", "cpu"], "auto", "cuda:0"),
        (["cuda:0", "cuda:1", "cpu"], "cuda", "cuda:0"),
        (["cuda:0", "cuda:1", "cpu"], "cuda:1", "cuda:1"),
        (["mps", "cpu"], "auto", "mps"),
        (["cpu"], "auto", "cpu"),
    ],
)
def test_the_best_device_is_chosen(monkeypatch, present, wanted, chosen):
    monkeypatch.setattr(devices, "available", lambda: present)
    assert devices.choose(wanted) == chosen


def test_workers_take_the_gpus_in_turn(monkeypatch):
    monkeypatch.setattr(devices, "available", lambda: ["cuda:0", "cuda:1", "cpu"])
    assert [devices.choose("auto", slot) for slot in range(3)] == ["cuda:0", "cuda:1", "cuda:0"]
    assert {devices.choose("cuda:1", slot) for slot in range(3)} == {"cuda:1"}


def test_a_gpu_that_runs_out_of_memory_falls_back_with_a_notice(monkeypatch):
    def run(settings, context):
        if context.device != "cpu":
            raise torch.OutOfMemoryError("out of memory\nand much more")
        return Result({"done": True})

    pretend(monkeypatch, ["mps", "cpu"], run)
    finished = engine.run("classifier-bias")
    assert (finished.device, finished.metrics) == ("cpu", {"done": True})
    assert finished.notice == "The GPU (mps) failed, so this ran on the CPU. It said: out of memory"


def test_a_fault_on_the_cpu_is_not_hidden(monkeypatch):
    pretend(monkeypatch, ["cpu"], lambda settings, context: torch.ones(2) @ torch.ones(3))
    with pytest.raises(RuntimeError):
        engine.run("classifier-bias")


def test_the_home_page_and_trees_do_without_torch():
    script = "import sys, app.server, engine; engine.run('tree'); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
