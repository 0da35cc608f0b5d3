"""What the settings of the pages that read text have in common."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BeforeValidator

from engine.downloads import Download
from engine.errors import BadSetting
from engine.hub import DISTILGPT2
from engine.settings import About, Settings
from engine.transformer.labels import well_formed
from engine.transformer.tokens import GPT2, STORIES

EXAMPLES = (  # nobody's own text, so their results may go to disk
    "Once upon a time there was a little",
    "The old man opened the door and looked",
    "Alice did not know what to",
)
MAX_CHARACTERS = 5000
WELL_FORMED = BeforeValidator(lambda text: well_formed(text) if isinstance(text, str) else text)


class DecoderSettings(Settings):
    model: Annotated[
        str,
        About(
            "Model",
            f"A small decoder of children's stories, or distilgpt2: a download of {DISTILGPT2.megabytes} MB.",
            choices={STORIES: "Built-in", GPT2: "distilgpt2"},
        ),
    ] = STORIES

    def downloads(self) -> Sequence[Download]:
        return [DISTILGPT2] if self.model == GPT2 and "model" not in self.unused() else []


def check_length(name: str, text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise BadSetting(name, f"must be at most {MAX_CHARACTERS:,} characters, not {len(text):,}.")
