"""A report's numbers as tables of text, for the page and the reference alike."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.report.contents import Report, Section

# Each has a sign, so that none depends on colour.
VERDICTS = {
    "supported": "✓",
    "partly supported": "◐",
    "absent": "○",
    "contradicted": "✗",
    "inconclusive": "?",
    "not tested": "–",
}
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


class TextTable(NamedTuple):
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


def numbers(section: Section) -> Iterator[TextTable]:
    """Every record of an experiment: a table for each data set and each way that rows are keyed."""
    tables: dict[tuple, dict[tuple, dict[str, str]]] = {}
    records: Any = section.table.sort_values("split", kind="stable").itertuples()
    for row in records:
        keys = {key: value for key in _ROW_KEYS if pd.notna(value := getattr(row, key))}
        if "method" in keys:
            keys["method"] = row.label
        column = row.metric.replace("_", " ")
        if pd.notna(row.layer):
            column += f", layer {row.layer:g}"
        if pd.notna(row.leaf):
            column += f", {row.leaf}"
        lines = tables.setdefault((row.data if pd.notna(row.data) else "", *keys), {})
        line = tuple(each if isinstance(each, str) else number(each) for each in keys.values())
        lines.setdefault(line, {})[column] = estimate(row)
    for (title, *names), lines in tables.items():
        columns = list(dict.fromkeys(column for cells in lines.values() for column in cells))
        rows = [[*line, *(cells.get(c, "") for c in columns)] for line, cells in lines.items()]
        yield TextTable([*(_ROW_KEYS[name] for name in names), *columns], rows, title)


def settings(section: Section) -> TextTable:
    """What was chosen, over all seeds, layers and α, and how often that was a grid's edge."""
    titles, rows = {data.name: data.title for data in section.data.values()}, []
    for _, chosen in section.settings.groupby(["dataset", "method", "setting"], sort=False):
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
        label = section.report.label(first["method"])
        rows.append([titles[first["dataset"]], label, first["setting"], *cells])
    return TextTable(
        ["Data", "Method", "Setting", "Chosen", "Grid", "On an edge", "Candidates"], rows
    )


def mishaps(section: Section) -> list[str]:
    """A sentence for each method that crashed, and for each of whose settings some diverged."""
    label, failures = section.report.label, section.failures.items()
    sentences = [f"{label(name)} failed, and is not ranked: {why}" for name, why in failures]
    for name, rows in section.diverged.groupby("method", sort=False):
        sets = ", ".join(rows["dataset"].unique())
        sentences.append(f"Some settings of {label(str(name))} diverged on {sets}, and lost.")
    return sentences
