"""A report's numbers as tables of text, for the page and the reference alike."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.report.contents import Data, Report, Results, where

# Each has a sign, so that none depends on colour.
VERDICTS = {"supported": "✓", "contradicted": "✗", "inconclusive": "?", "not tested": "–"}
_ROW_KEYS = {
    "split": "Split",
    "method": "Method",
    "alpha": "α",
    "imbalance": "p",
    "round": "Round",
    "rows": "Rows",
    "classes": "Classes",
}


Claim = dict[str, Any]  # As in claims.json.


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    title: str = ""


def number(value: float | None, digits: int = 4) -> str:
    if value is None or np.isnan(value):
        return "n/a"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.{digits}g}"


def estimate(row: Any, spec: str = "") -> str:
    """A record's mean ± half its interval, in the format `spec`. An exact value has no ±."""
    if np.isnan(row.mean):
        return "n/a"
    half, mean = row.high - row.mean, format(row.mean, spec) if spec else number(row.mean)
    if half == 0:
        return mean
    if np.isnan(half):
        return f"{mean} ± n/a"
    return f"{mean} ± {half:{spec or ('.0f' if half >= 10 else '.2g')}}"


def tally(claims: list[Claim]) -> str:
    counts = Counter(claim["verdict"] for claim in claims)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])


def by_source(claims: list[Claim]) -> dict[str, list[Claim]]:
    groups: dict[str, list[Claim]] = {}
    for claim in claims:
        groups.setdefault(claim["source"].split(",")[0], []).append(claim)
    return groups


def split_decision(claim: Claim) -> str:
    """Where a claim's parts disagree, how many have each verdict: one word would hide that."""
    counts = Counter(part["verdict"] for part in claim["parts"])
    words = {"supported": "for", "contradicted": "against", "inconclusive": "open"}
    text = ", ".join(f"{counts[name]} {word}" for name, word in words.items() if counts[name])
    return f"({text})" if len(counts) > 1 else ""


def grounds(report: Report, claim: Claim) -> str:
    used = (f"{data.full_title} ({data.grade}), {data.model}" for data in report.data_of(claim))
    return "; ".join(used) or "needs no data"


def origin(report: Report) -> dict[str, str]:
    provenance, hardware = report.provenance, report.provenance["hardware"]
    return {
        "Commit": provenance["commit"] or "unknown: not run from a git checkout",
        "Profile": " ".join([report.profile, *provenance["changes"]]),
        "Seeds": ", ".join(map(str, provenance["seeds"])),
        "Machine": f"{hardware['system']}, {hardware['processor']}, {hardware['cores']} cores",
        "Trained on": ", ".join(hardware["units_computed_on"]) or "nothing was trained",
        "Python": provenance["python"],
    }


def numbers(results: Results) -> Iterator[Table]:
    """Every record of an experiment: a table for each data set and each way that rows are keyed."""
    titles = {data.name: data.title for data in results.data.values()}
    tables: dict[tuple, dict[tuple, dict[str, str]]] = {}
    records: Any = results.table.sort_values("split", kind="stable").itertuples()
    for row in records:
        keys = {key: value for key in _ROW_KEYS if pd.notna(value := getattr(row, key))}
        if "method" in keys:
            keys["method"] = results.report.label(keys["method"])
        column = row.metric.replace("_", " ")
        column += f", layer {row.layer:g}" * pd.notna(row.layer)
        column += f", {row.leaf}" * pd.notna(row.leaf)
        lines = tables.setdefault((titles.get(row.dataset, ""), *keys), {})
        line = tuple(each if isinstance(each, str) else number(each) for each in keys.values())
        lines.setdefault(line, {})[column] = estimate(row)
    for (title, *names), lines in tables.items():
        columns = list(dict.fromkeys(column for cells in lines.values() for column in cells))
        rows = [[*line, *(cells.get(c, "") for c in columns)] for line, cells in lines.items()]
        yield Table([*(_ROW_KEYS[name] for name in names), *columns], rows, title)


def settings(results: Results) -> Table:
    """What was chosen, over all seeds, layers and α, and how often that was a grid's edge."""
    titles, rows = {data.name: data.title for data in results.data.values()}, []
    for _, chosen in results.settings.groupby(["dataset", "method", "setting"], sort=False):
        first, values = chosen.iloc[0], chosen["value"]
        if pd.isna(first["grid"]):
            ends = dict.fromkeys(map(number, (values.min(), values.max())))
            cells = [" to ".join(ends), "fitted", "", ""]
        else:
            grid = sorted({each for grid in chosen["grid"] for each in grid.split()}, key=float)
            wins = values.value_counts().sort_index().items()
            low, high = ((chosen["edge"] == edge).sum() for edge in ("low", "high"))
            cells = [
                ", ".join(f"{value:g} (×{count})" for value, count in wins),
                ", ".join(grid),
                f"{low} low, {high} high, of {len(chosen)}" if len(grid) > 1 else "fixed",
                number(chosen["candidates"].max()),
            ]
        label = results.report.label(first["method"])
        rows.append([titles[first["dataset"]], label, first["setting"], *cells])
    return Table(["Data", "Method", "Setting", "Chosen", "Grid", "On an edge", "Candidates"], rows)


def leaderboards(report: Report) -> Iterator[tuple[Data, Table]]:
    """Nothing, unless the leaderboard ran."""
    if "leaderboard" in report.experiments and not report.experiments["leaderboard"]["error"]:
        results = report.results("leaderboard")
        yield from ((data, _leaderboard(results, data)) for data in results.data.values())


def standings(report: Report) -> str:
    """Where LAM stands on each leaderboard, beside the method with the least mean cost."""
    places = []
    for data, board in leaderboards(report):
        for rank, method, cost, *_ in board.rows:
            if method == report.label("lam"):
                _, best, least, *_ = board.rows[0]
                lead = f"{best} has {least.split()[0]}"
                place = f"tied at {rank[:-1]}" if rank.endswith("=") else rank
                places.append(f"{data.title} {place} (cost {cost.split()[0]}; {lead})")
    return ", ".join(places)


def _leaderboard(results: Results, data: Data) -> Table:
    """By mean cost. A star marks those that rank first in a column, alone or tied."""

    def by_method(metric: str, **keys: Any) -> dict[str, Any]:
        rows = results.rows(metric, dataset=data.name, **keys)
        return dict(zip(rows["method"], rows.itertuples(), strict=True))

    def column(metric: str, spec: str = ".3f", **keys: Any) -> dict[str, str]:
        best = {
            name for name, rank in by_method(f"{metric}_rank", **keys).items() if rank.mean == 1
        }
        records = by_method(metric, **keys).items()
        return {name: estimate(row, spec) + " ★" * (name in best) for name, row in records}

    alphas = sorted(results.rows("cost")["alpha"].unique())
    tried = where(results.settings, dataset=data.name).groupby("method")["candidates"].max()
    columns = {
        "Mean cost": column("mean_cost"),
        **{f"Cost, α={alpha:g}": column("cost", alpha=alpha) for alpha in alphas},
        "Mean accuracy": column("mean_accuracy"),
        "Worst-class risk": column("mean_worst_class_risk"),
        "Training (s)": column("seconds_training", ".2f"),
        "Candidates": {name: number(count) for name, count in tried.items()},
    }
    costs, ranks, rows = by_method("mean_cost"), by_method("mean_cost_rank"), []
    sharing = Counter(rank.mean for rank in ranks.values())
    for name in sorted(costs, key=lambda name: costs[name].mean):
        place = f"{ranks[name].mean:g}" + "=" * (sharing[ranks[name].mean] > 1)
        cells = [each.get(name, "n/a") for each in columns.values()]
        rows.append([place, results.report.label(name), *cells])
    return Table(["Rank", "Method", *columns], rows)
