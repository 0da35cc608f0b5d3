"""The trained decoders that a person can choose between, and the settings of a page that reads text."""

from collections.abc import Sequence
from functools import cache
from typing import Annotated

from pydantic import BeforeValidator

from engine.downloads import Download
from engine.errors import BadSetting
from engine.hub import DISTILGPT2
from engine.settings import About, Settings
from engine.transformer.checkpoint import load_decoder
from engine.transformer.decoder import Decoder
from engine.transformer.gpt2 import load_gpt2
from engine.transformer.labels import well_formed
from engine.transformer.tokens import GPT2, STORIES

MAX_CHARACTERS = 5000
WELL_FORMED = BeforeValidator(lambda text: well_formed(text) if isinstance(text, str) else text)


class ReadingSettings(Settings):
    model: Annotated[
        str,
        About(
            "Model",
            f"The small built-in decoder, or distilgpt2: a download of {DISTILGPT2.megabytes} MB.",
            choices={STORIES: "Stories", GPT2: "distilgpt2"},
        ),
    ] = STORIES

    def downloads(self) -> Sequence[Download]:
        return [DISTILGPT2] if self.model == GPT2 and "model" not in self.unused() else []


def check_length(name: str, text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise BadSetting(name, f"must be at most {MAX_CHARACTERS:,} characters, not {len(text):,}.")


@cache
def load_model(model: str, device: str) -> Decoder:
    """Kept for the life of the process, so callers must not train it."""
    return load_decoder(device) if model == STORIES else load_gpt2(DISTILGPT2.folder(), device)
