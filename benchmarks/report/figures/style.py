"""How every figure looks, and the one colour and marker of each method."""

from typing import Any
from zlib import crc32

RC: dict[str, Any] = {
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
    "lines.markersize": 4.5,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "pdf.fonttype": 42,
}
MUTED, PALE, ALERT = "0.35", "#E8F0F7", "#B2182B"

# Okabe and Ito's palette, then Paul Tol's. Sixteen hues cannot all be told apart by everyone, so no
# two methods share a marker either.
_METHODS = {
    "lam": ("#0072B2", "o"),
    "lam-tuned": ("#56B4E9", "P"),
    "lp-drl": ("#EE7733", "x"),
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
}
_ALIASES = {"lam-returned": "lam", "darts-target": "darts-reward"}
_SPARE_COLOURS, _SPARE_MARKERS = ("#EE3377", "#663300", "#999933", "#225555", "#6644CC"), "1234+"


def position(method: str) -> int:
    """An order that keeps relatives together, and puts unknown methods last."""
    return [*_METHODS, method].index(method)


def method_style(method: str) -> dict[str, Any]:
    """Keywords for `plot`. A variant looks like its method, but hollow if it is uncalibrated.

    An unknown method is dotted, and its look depends on its name alone.
    """
    name = _ALIASES.get(method, method).removesuffix("-matched")
    base = name.removesuffix("-uncalibrated")
    if base not in _METHODS:
        code = crc32(name.encode())
        colour, marker = _SPARE_COLOURS[code % 5], _SPARE_MARKERS[code // 5 % 5]
        return {"color": colour, "marker": marker, "linestyle": ":", "markersize": 7}
    colour, marker = _METHODS[base]
    hollow = {"markerfacecolor": "white", "linestyle": "--"} if base != name else {}
    on_top = {"zorder": 3} if base == "lam" else {}
    return {"color": colour, "marker": marker, "linestyle": "-", **hollow, **on_top}
