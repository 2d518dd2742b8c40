"""How every figure looks, and the one colour and marker of each method."""

from typing import Any
from zlib import crc32

import matplotlib.style
import pandas as pd

RC: dict[str, Any] = {
    "figure.dpi": 170,
    "figure.constrained_layout.use": True,
    "text.parse_math": False,  # Names are the user's text, even if they look like $x$.
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "0.35",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "0.92",
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "lines.linewidth": 1.3,
    "lines.markersize": 5.5,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "pdf.fonttype": 42,
}
MUTED, PALE, ALERT = "0.35", "#E8F0F7", "#B2182B"

# Okabe and Ito's palette, then Paul Tol's. So many hues cannot all be told apart by everyone, so no
# two methods share a marker either.
_METHODS = {
    "lam": ("#0072B2", "o"),
    "lam-tuned": ("#56B4E9", "P"),
    "lp-drl": ("#EE7733", "H"),
    "darts-reward": ("#D55E00", "s"),
    "darts-abstain": ("#E69F00", "D"),
    "deep-gambler": ("#009E73", "^"),
    "deep-gambler-tuned": ("#CC79A7", "v"),
    "bayes-decoding": ("#000000", "*"),
    "climbing": ("#882255", "8"),
    "standard": ("#777777", "X"),
    "balanced": ("#DDAA33", "<"),
    "lcvar": ("#332288", ">"),
    "lhcvar": ("#44AA99", "p"),
    "bias-tuning": ("#AA4499", "d"),
    "group-dro": ("#117733", "h"),
    "selective": ("#999933", (3, 0, 20)),
    "p-norm": ("#6644CC", (5, 0, 180)),
    "hxe": ("#88CCEE", (4, 0, 20)),
    "conditional-softmax": ("#663300", (3, 0, 45)),
    "soft-max-margin": ("#225555", (4, 0, 70)),
    "best": ("#EE3377", (8, 1, 0)),
}
_ALIASES = {"lam-returned": "lam", "lam-one-alpha": "lam-tuned", "darts-target": "darts-reward"}
_SPARE_COLOURS = ("#CC3311", "#33BB44", "#004488", "#BB66EE", "#997700", "#00A5B5", "#FF8899")


def use_style() -> None:
    """Whatever the user's own matplotlib settings are."""
    matplotlib.style.use(["default", RC])


def method_style(method: str) -> dict[str, Any]:
    """A variant looks like its method. An unknown one is a star that depends on its name alone."""
    name = _ALIASES.get(method, method).removesuffix("-matched").removesuffix("-uncalibrated")
    code = crc32(name.encode())
    colour, marker = _METHODS.get(name, (_SPARE_COLOURS[code % 7], (4 + code // 7 % 3, 1, 15)))
    return {"color": colour, "marker": marker}


def by_method(rows: pd.DataFrame) -> dict[str, Any]:
    """Keywords for `seaborn.lineplot` that give each method of `rows` its colour and marker."""
    looks = {method: method_style(method) for method in rows["method"].unique()}
    return {
        "hue": "method",
        "style": "method",
        "palette": {method: look["color"] for method, look in looks.items()},
        "markers": {method: look["marker"] for method, look in looks.items()},
        "dashes": False,
        "legend": False,
        "estimator": None,  # The tables hold the means and intervals: seaborn computes neither.
        "markeredgewidth": 0.3,
    }
