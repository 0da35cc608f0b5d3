"""The methods that `compare` runs, each through its own experiment's `report`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from engine.continual import (
    classifier_bias,
    cwr_experiment,
    expert_gate_experiment,
    forgetting_experiment,
    hat_experiment,
    packnet_experiment,
    piggyback_experiment,
    progressive_networks_experiment,
    slda_experiment,
    supsup_experiment,
)
from engine.continual.scores import Report
from engine.data.streams import Stream
from engine.experiment import Context
from engine.settings import Settings, Value


@dataclass(frozen=True)
class Entrant:
    title: str
    module: ModuleType
    fixed: Mapping[str, Value] = field(default_factory=dict)
    needs_label: bool = False

    @property
    def settings(self) -> type[Settings]:
        return self.module.EXPERIMENT.settings

    @property
    def report(self) -> Callable[[Any, Stream, Context], Report]:
        return self.module.report


ENTRANTS = {
    "naive": Entrant("Naive", forgetting_experiment),
    "lwf": Entrant("LwF", forgetting_experiment, {"method": "lwf"}),
    "replay": Entrant("Replay", forgetting_experiment, {"method": "replay"}),
    "cosine": Entrant("Cosine head", classifier_bias, {"method": "cosine", "replay": "balanced"}),
    "lucir": Entrant("LUCIR", classifier_bias, {"method": "lucir", "replay": "balanced"}),
    "weight-aligning": Entrant(
        "Weight aligning", classifier_bias, {"method": "weight-aligning", "replay": "balanced"}
    ),
    "cwr": Entrant("CWR*", cwr_experiment),
    "slda": Entrant("Streaming LDA", slda_experiment),
    "expert-gate": Entrant("Expert Gate", expert_gate_experiment),
    "joint": Entrant("Joint", forgetting_experiment, {"method": "joint"}),
    "heads": Entrant("A head a task", forgetting_experiment, {"heads": "per-task"}, needs_label=True),
    "progressive-networks": Entrant("Progressive", progressive_networks_experiment, needs_label=True),
    "piggyback": Entrant("Piggyback", piggyback_experiment, needs_label=True),
    "supsup": Entrant("SupSup", supsup_experiment, needs_label=True),
    "packnet": Entrant("PackNet", packnet_experiment, needs_label=True),
    "hat": Entrant("HAT", hat_experiment, needs_label=True),
}
