"""Gives the contents of a format 1 report the shape of format 2.

What format 1 did not record stays empty, and its verdicts and ranks stand as they were reached.
`format` stays 1, so that the page can state the rules that applied.
"""

from typing import Any

import pandas as pd

_TITLES = {
    "aves": "iNaturalist Aves",
    "cub": "CUB-200",
    "tnbc": "TNBC",
    "cifar10": "CIFAR10",
    "svhn": "SVHN",
    "covertype": "Covertype",
    "power": "Synthetic task",
}
# These figures are drawn differently now, so the stored captions would describe other pictures.
_CAPTIONS = {
    "fig5": "(a, b) Birds: of the rows answered up to a layer, the share that is right. (c) TNBC: "
    "cost against accuracy, one point per α. DARTS is calibrated, and matched to LAM's test "
    "accuracy, so it alone has read test labels. The numbers hold uncalibrated DARTS too.",
    "leaderboard": "Each method's test cost, averaged over α, less the best method's. This report "
    "holds no intervals for those differences.",
}
_UNCORRECTED = "Its corrected interval holds zero, but only a contradiction needs the correction."


def upgrade_provenance(old: dict[str, Any]) -> dict[str, Any]:
    data = {
        task: facts
        | {"title": _TITLES.get(facts["dataset"], facts["dataset"]), "own": task == "table"}
        | {"model": facts["model"] | {"trained_stages": None}}
        for task, facts in old["data"].items()
    }
    experiments = {
        name: {"notebook": name, "failures": {}}
        | facts
        | {"caption": _CAPTIONS.get(name, facts["caption"])}
        | {"seeds": {data[task]["dataset"]: old["seeds"] for task in facts["tasks"]}}
        for name, facts in old["experiments"].items()
    }
    unrecorded: dict[str, Any] = {"date": None, "summaries": {}, "lines": {}}
    return old | unrecorded | {"data": data, "experiments": experiments}


def upgrade_claims(old: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        claim | {"to_settle": "", "context": [], "parts": list(map(_part, claim["parts"]))}
        for claim in old
    ]


def upgrade_summary(old: pd.DataFrame) -> pd.DataFrame:
    """Its intervals were symmetric. They are cut to the values that their metric can take."""
    metric, low, high = old["metric"], old["low"], old["high"]
    return old.assign(
        low=low.mask((low < 0) & (metric != "estimation_error"), 0),
        high=high.mask(metric.str.endswith(("rate", "accuracy", "risk")) & (high > 1), 1),
    )


def _part(old: dict[str, Any]) -> dict[str, Any]:
    if "level" not in old:
        return old | {"note": ""}
    is_weak = old["verdict"] == "supported" and old["corrected_low"] <= 0
    return old | {"margin": None, "unit": "", "note": _UNCORRECTED if is_weak else ""}
