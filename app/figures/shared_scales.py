"""Gives two panels, as they are sent to the browser, the same axes and colour scales."""

import re
from typing import Any

Plain = dict[str, Any]

TICKS = ("tickvals", "ticktext", "dtick", "tickformat")


def share(first: Plain, second: Plain) -> None:
    if not (first["figure"] and second["figure"]):
        return
    for one, other in [
        (first["figure"], second["figure"]),
        *zip(first["steps"], second["steps"], strict=False),
    ]:
        for name in one["layout"].keys() & other["layout"].keys():
            if re.fullmatch(r"[xy]axis\d*", name):
                _share_axis(one["layout"][name], other["layout"][name])
            elif name == "coloraxis":
                _share_colours(one["layout"][name], other["layout"][name], "c")
        for a, b in zip(_with("zmax", one["data"]), _with("zmax", other["data"]), strict=False):
            _share_colours(a, b, "z")
        markers = ([trace.get("marker", {}) for trace in frame["data"]] for frame in (one, other))
        for a, b in zip(*(_with("cmax", some) for some in markers), strict=False):
            _share_colours(a, b, "c")


def _with(key: str, items: list[Plain]) -> list[Plain]:
    return [item for item in items if key in item]


def _share_axis(one: Plain, other: Plain) -> None:
    if "range" not in one or "range" not in other or not _measure_the_same(one, other):
        return
    ends = [*one["range"], *other["range"]]
    both = [min(ends), max(ends)][:: 1 if one["range"][0] < one["range"][1] else -1]
    wider = max(one, other, key=lambda axis: abs(axis["range"][1] - axis["range"][0]))
    ticks = {key: wider[key] for key in TICKS if key in wider}
    for axis in (one, other):
        for key in TICKS:
            axis.pop(key, None)
        axis.update(ticks, range=both)


def _measure_the_same(one: Plain, other: Plain) -> bool:
    """Not so for a diagram's hidden axes, nor where one place has two names."""
    names = [
        dict(zip(axis.get("tickvals", ()), axis.get("ticktext", ()), strict=False)) for axis in (one, other)
    ]
    return (
        one.get("visible", True)
        and all(one.get(key) == other.get(key) for key in ("title", "type"))
        and all(names[0][place] == names[1][place] for place in names[0].keys() & names[1].keys())
    )


def _share_colours(one: Plain, other: Plain, letter: str) -> None:
    low, high = f"{letter}min", f"{letter}max"
    stated = all(end in scale for end in (low, high) for scale in (one, other))
    if not stated or one.get("colorscale") != other.get("colorscale"):
        return
    ends = {low: min(one[low], other[low]), high: max(one[high], other[high])}
    wider, narrower = sorted((one, other), key=lambda scale: scale[low] - scale[high])
    if "colorbar" in wider and "colorbar" in narrower and wider[high] != narrower[high]:
        narrower["colorbar"] = wider["colorbar"]
    one.update(ends)
    other.update(ends)
