"""The experiments' settings in words: for `learnscope list NAME`, and as a page of the docs.

python -m app.reference > docs/settings.md
"""

from collections import Counter

from engine import registry
from engine.settings import Settings, as_text

SHARED_BY = 3  # a setting that this many experiments declare alike is described once
TABLE_HEAD = "| Setting | Means | Takes |\n|---|---|---|"
INTRODUCTION = """# Settings

Written by `python -m app.reference`. A setting has the same name in a link, on the command line and in
Python. Each experiment lists its defaults, then describes the settings that are its own or that differ from
the [shared ones](#shared-settings)."""


def describe(name: str) -> str:
    kind = registry.load(name).settings
    entries = (
        f"{setting}={as_text(default)}\n    {kind.about(setting).help}\n    Takes {kind.allowed(setting)}."
        for setting, default in kind.defaults().items()
    )
    return "\n\n".join([f"{name}: {registry.experiments()[name]}", *entries])


def markdown() -> str:
    kinds = {name: registry.load(name).settings for name in registry.experiments()}
    uses = Counter((setting, _row(kind, setting)) for kind in kinds.values() for setting in kind.defaults())
    shared: dict[str, str] = {}
    for (setting, row), count in uses.most_common():
        if count >= SHARED_BY:
            shared.setdefault(setting, row)
    parts = [INTRODUCTION, "## Shared settings", "\n".join([TABLE_HEAD, *sorted(shared.values())])]
    for name, kind in kinds.items():
        defaults = " ".join(f"`{setting}={as_text(value)}`" for setting, value in kind.defaults().items())
        own = [row for setting in kind.defaults() if (row := _row(kind, setting)) != shared.get(setting)]
        parts += [f"## {name}", registry.experiments()[name], defaults]
        parts += ["\n".join([TABLE_HEAD, *own])] if own else []
    return "\n\n".join(parts)


def _row(kind: type[Settings], setting: str) -> str:
    words = (kind.about(setting).help, kind.allowed(setting))
    cells = (text.translate({ord(mark): f"\\{mark}" for mark in "|<*_["}) for text in words)
    return f"| `{setting}` | {' | '.join(cells)} |"


if __name__ == "__main__":
    print(markdown())
