"""Where disposable files go."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    named = os.environ.get("LEARNSCOPE_CACHE")
    return Path(named).expanduser() if named else user_cache_path("learnscope", appauthor=False)
