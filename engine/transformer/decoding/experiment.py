"""Why a decoder trains with a mask, how it writes, and what one pass over all positions saves."""

from engine.experiment import Context, Experiment, Result
from engine.transformer.decoding.passes import run_passes
from engine.transformer.decoding.settings import DecodingSettings
from engine.transformer.decoding.story import run_generation
from engine.transformer.decoding.training import run_training


def run(settings: DecodingSettings, context: Context) -> Result:
    study = {"training": run_training, "generation": run_generation, "passes": run_passes}[settings.study]
    return study(settings, context)


EXPERIMENT = Experiment(DecodingSettings, run)
