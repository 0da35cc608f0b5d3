"""Every experiment by name. Modules load on first use, so that listing them does not load torch."""

from importlib import import_module

from engine.errors import LearnscopeError
from engine.experiment import Experiment
from engine.settings import hint, quoted

# name -> (the module that defines EXPERIMENT, what it does)
_EXPERIMENTS = {
    "forgetting": (
        "engine.continual.forgetting_experiment",
        "Learn tasks in turn, naively or with replay or LwF, and track each task's accuracy.",
    ),
    "layers": (
        "engine.continual.layers_experiment",
        "Train a small CNN on two tasks, and measure which layers change and which matter.",
    ),
    "classifier-bias": (
        "engine.continual.classifier_bias",
        "Learn classes a few at a time and watch the last layer lean towards the newest.",
    ),
    "cwr": (
        "engine.continual.cwr_experiment",
        "Train a temporary head on each batch, and merge it into a consolidated one.",
    ),
    "slda": (
        "engine.continual.slda_experiment",
        "Update class means and one covariance, example by example.",
    ),
    "progressive-networks": (
        "engine.continual.progressive_networks_experiment",
        "Add a column for each task, with lateral links from the frozen ones.",
    ),
    "expert-gate": (
        "engine.continual.expert_gate_experiment",
        "Train an expert and an autoencoder a task, and route by reconstruction error.",
    ),
    "lottery-ticket": (
        "engine.continual.lottery_ticket_experiment",
        "Prune a network, rewind the survivors, and train them again beside two controls.",
    ),
    "piggyback": (
        "engine.continual.piggyback_experiment",
        "Learn a binary mask a task over a fixed pretrained network.",
    ),
    "packnet": (
        "engine.continual.packnet_experiment",
        "Train, prune, retrain and freeze, to pack tasks into one network.",
    ),
    "hat": (
        "engine.continual.hat_experiment",
        "Learn a gate for each unit and task, and protect used units.",
    ),
    "supsup": (
        "engine.continual.supsup_experiment",
        "Learn a mask a task over fixed random weights, and infer the task from entropy.",
    ),
    "compare": (
        "engine.continual.compare_experiment",
        "Measure one method's accuracy, forgetting, transfer and stored bytes.",
    ),
    "attention": (
        "engine.transformer.attention_experiment",
        "Pass a sentence through a small trained decoder and record every stage of attention.",
    ),
    "decoding": (
        "engine.transformer.decoding_experiment",
        "Train a small decoder with and without the causal mask, and score both without the future.",
    ),
    "masked-language-model": (
        "engine.transformer.masked_experiment",
        "Classify sentences from a few labels, from scratch and from a pretrained encoder.",
    ),
    "frozen-features": (
        "engine.transfer.frozen_features_experiment",
        "Classify images from a few labels, on pixels and on random, frozen and fine-tuned features.",
    ),
    "tree": ("engine.trees.tree_experiment", "Grow and prune one decision tree."),
    "surrogates": (
        "engine.trees.surrogates_experiment",
        "Blank cells of a table, and compare surrogate splits with other ways to route a row.",
    ),
    "forest": ("engine.trees.forest_experiment", "Grow a random forest on bootstrap samples."),
    "neural-ensemble": (
        "engine.ensembles.neural_ensemble_experiment",
        "Train several small networks that differ by chance, and average their predictions.",
    ),
}


def experiments() -> dict[str, str]:
    """The name of each experiment, with a line on what it does."""
    return {name: summary for name, (_, summary) in _EXPERIMENTS.items()}


def load(name: str) -> Experiment:
    if name not in _EXPERIMENTS:
        raise LearnscopeError(f"There is no experiment called {quoted(name)}.{hint(name, _EXPERIMENTS)}")
    return import_module(_EXPERIMENTS[name][0]).EXPERIMENT
