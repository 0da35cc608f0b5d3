"""Tables that are unlike the built-in ones, each in its own way."""

import numpy as np

from engine.uploads import hold
from tests.own_tables import as_csv

MARKUP = [">50K", "<s>", "$x$", "**a**", "=1+1", "%{x}"]


def _columns(rows=240):
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, rows)).round(3)
    three, seconds = np.digitize(a + 0.3 * noise, [-0.5, 0.5]), 1_700_000_000 + rng.permutation(rows)
    county, long = rng.permutation(rows) % 100, "A very long name for a thing, as surveys have"
    days = np.datetime64("2024-01-01") + (100 * (a + 4)).astype(int)
    return {
        "gaps in the labels": {"a": a, "b": b, "y": np.array([3, 7, 9])[three]},
        "other scripts": {
            "高さ": a,
            "цвет": np.where(b > 0, "красный", "أزرق"),
            "種": np.array(["猫", "犬", "🐟"])[three],
        },
        "30 classes": {"a": a, "b": b, "y": [f"species {k}" for k in a.argsort().argsort() * 30 // rows]},
        "one class": {"a": a, "b": b, "y": ["same"] * rows},
        "constant and empty": {"k": [5] * rows, "e": [""] * rows, "c": ["c"] * rows, "y": three},
        "one predictor": {"a": a, "y": three},
        "one category": {"c": np.array(list("uvw"))[three], "y": a},
        "100 levels": {"county": [f"county {k}" for k in county], "b": b, "y": county % 3 == 0},
        "two times 100 levels": {
            "p": [f"p{k}" for k in county],
            "q": [f"q{k}" for k in county[::-1]],
            "y": a,
        },
        "Unix times": {
            "start": seconds,
            "b": b,
            "y": np.where(seconds % 1000 + 20 * noise > 120, "late", "early"),
        },
        "a Unix target": {"start": seconds, "b": b, "end": seconds + (10 * noise).astype(int)},
        "dates": {"day": days, "at": [f"{k % 24}:{k % 60:02}" for k in county], "y": three},
        "30 deep": {"x": np.arange(40) / 2, "z": np.arange(40) / 4, "y": ["even", "odd"] * 20},
        "markup": {
            "**a** <s>": a,
            "$x$ =1+1": np.array(MARKUP)[county % 6],
            "<s>y": np.array(MARKUP)[2 * three + county % 2],
        },
        "long names": {f"{long} {k}": v for k, v in enumerate([a, b, [f"{k}: {long}" for k in three]])},
        "tiny amounts": {"a": a * 1e-9, "b": b, "y": (a + noise) * 1e-6},
        "two rows": {"a": [1.5, 2.5], "b": ["u", ""], "y": ["p", "q"]},
    }


ODD_TABLES = {name: hold(f"{name}.csv", as_csv(columns)) for name, columns in _columns().items()}
