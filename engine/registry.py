"""Every experiment by name. Modules load on first use, so that listing them does not load torch."""

from importlib import import_module

from engine.errors import LearnscopeError
from engine.experiment import Experiment
from engine.settings import hint, quoted

# name -> (the module that defines EXPERIMENT, what it does)
_EXPERIMENTS = {
    "classifier-bias": (
        "engine.continual.classifier_bias",
        "Learn classes a few at a time and watch the last layer lean towards the newest.",
    ),
    "hat": (
        "engine.continual.hat_experiment",
        "Learn a gate for each unit and task, and protect used units.",
    ),
    "supsup": (
        "engine.continual.supsup_experiment",
        "Learn a mask a task over fixed random weights, and infer the task from entropy.",
    ),
    "expert-gate": (
        "engine.continual.expert_gate_experiment",
        "Train an expert and an autoencoder a task, and route by reconstruction error.",
    ),
    "attention": (
        "engine.transformer.attention_experiment",
        "Pass a sentence through a small trained decoder and record every stage of attention.",
    ),
    "tree": ("engine.trees.tree_experiment", "Grow and prune one decision tree."),
    "forest": ("engine.trees.forest_experiment", "Grow a random forest on bootstrap samples."),
}


def experiments() -> dict[str, str]:
    """The name of each experiment, with a line on what it does."""
    return {name: summary for name, (_, summary) in _EXPERIMENTS.items()}


def load(name: str) -> Experiment:
    if name not in _EXPERIMENTS:
        raise LearnscopeError(f"There is no experiment called {quoted(name)}.{hint(name, _EXPERIMENTS)}")
    return import_module(_EXPERIMENTS[name][0]).EXPERIMENT
