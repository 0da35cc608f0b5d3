"""A request for a run, and the key that says when two requests are the same."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from hashlib import file_digest, sha256
from importlib.metadata import version
from pathlib import Path

import assets
from engine.errors import BadSetting
from engine.settings import Settings

ENGINE_FOLDER = Path(__file__).parents[1]


@dataclass(frozen=True)
class Request:
    settings: Settings
    device: str = "auto"
    inputs: Mapping[str, bytes] = field(default_factory=dict)  # the settings name each by its digest

    @property
    def private(self) -> bool:
        return bool(self.inputs) or self.settings.private()

    @cached_property
    def key(self) -> str:
        settings = self.settings
        values = settings.model_dump(exclude=settings.unused())
        files = {name: _file_digest(name, path) for name, path in settings.files().items()}
        parts = [settings.experiment, values, files, self.device, engine_digest()]
        return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@cache
def engine_digest() -> str:
    """Changes with the engine's code, the embedded data and the libraries that compute."""
    digest = sha256(" ".join(version(name) for name in ("numpy", "scikit-learn", "torch")).encode())
    data = (
        path
        for folder in ("images", "models", "tables", "text")
        for path in (assets.FOLDER / folder).rglob("*")
    )
    for path in sorted([*ENGINE_FOLDER.rglob("*.py"), *filter(Path.is_file, data)]):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _file_digest(setting: str, path: Path) -> str:
    try:
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise BadSetting(setting, f"cannot read {path}: {error.strerror}.") from None
