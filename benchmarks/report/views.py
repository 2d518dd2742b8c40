"""A report's measurements, settings and origin as tables of text."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from benchmarks.report.contents import Data, Report, Section
from benchmarks.report.text import Estimate, TextTable, number, span

_ROW_KEYS = {
    "split": "Split",
    "method": "Method",
    "alpha": "α",
    "imbalance": "p",
    "round": "Round",
    "rows": "Rows",
    "classes": "Classes",
}


def stamp(report: Report) -> str:
    """When a run was made, and from what."""
    date, commit = report.provenance["date"], report.provenance["commit"]
    version = f"commit {commit[:7]}{commit[40:]}" if commit else "an unknown commit"
    return f"{date or 'date not recorded'}, {version}"


def caveat(report: Report) -> str:
    """What a reader of its verdicts should know about its profile."""
    if report.provenance["profile"]["name"] != "thorough":
        return ""
    return (
        "As shipped, this profile trains each loss for at most one epoch on images, and its grids "
        "were widened after narrower ones had contradicted three claims."
    )


def one_seed(report: Report) -> list[str]:
    """The data sets on which models were trained just once. The oracle's check needs no more."""
    others = (facts for name, facts in report.experiments.items() if name != "oracle")
    used = {name for facts in others for name in facts["seeds"]}
    trained = (data for data in report.data_sets if data.facts["model"] and data.name in used)
    return [data.title for data in trained if len(report.seeds(data)) == 1]


def origin(report: Report) -> TextTable:
    provenance, hardware = report.provenance, report.provenance["hardware"]
    facts = {
        "Date": provenance["date"] or "not recorded",
        "Commit": provenance["commit"] or "unknown",
        "Profile": " ".join([report.profile, *provenance["changes"]]),
        "Machine": f"{hardware['system']}, {hardware['processor']}, {hardware['cores']} cores"
        + {True: ", with bfloat16", False: ", without bfloat16"}.get(hardware.get("bfloat16"), ""),
        "Trained on": ", ".join(hardware["units_computed_on"]) or "nothing was trained",
        "Python": provenance["python"],
        "Packages": ", ".join(map(" ".join, provenance["packages"].items())),
    }
    for data in report.data_sets:
        if "file_digest" in data.facts and data.grade != "stand-in":
            facts[f"Files of {data.title}"] = data.facts["file_digest"]
    return TextTable(["Fact", "Value"], [list(fact) for fact in facts.items()])


def durations(report: Report) -> TextTable:
    rows = [
        [name, number(each["seconds"]), number(each["unit_seconds"])]
        for name, each in report.experiments.items()
    ]
    return TextTable(
        ["Experiment", "Seconds to measure", "Seconds of its units, cached or not"], rows
    )


def data_sets(report: Report) -> TextTable:
    rows = []
    for data in report.data.values():
        facts = data.facts
        seeds = span(report.seeds(data)) if report.seeds(data) and facts["model"] else ""
        counts = " / ".join(map(number, facts.get("rows", {}).values()))
        sizes = ", ".join(map(str, facts.get("layer_sizes", [])))
        missing = f"Missing: {facts['missing']}" if facts["missing"] else ""
        notes = f"{facts.get('note', '')} {missing}".strip()
        rows.append([data.full_title, data.grade, data.model, seeds, counts, sizes, notes])
    header = [
        "Data set",
        "Grade",
        "Model",
        "Seed numbers",
        "Train / validation / test",
        "Nodes per layer",
    ]
    return TextTable([*header, "Notes"], rows)


def methods(report: Report) -> TextTable:
    """Each method that says what it is, under the name that `--method` takes."""
    summaries = report.provenance["summaries"].items()
    rows = [[report.label(name), name, summary] for name, summary in summaries if summary]
    return TextTable(["Method", "Name", "What it does"], rows)


def numbers(section: Section, only: Sequence[Data] = ()) -> Iterator[TextTable]:
    """An experiment's records: a table for each data set and each way that rows are keyed."""
    sets = {data.name: data for data in section.data.values()}
    table = section.table.sort_values("split", kind="stable")
    if only:
        table = table[table["dataset"].isin([data.name for data in only])]
    tables: dict[tuple, dict[tuple, dict[str, str]]] = {}
    records: Any = table.assign(method=table["label"]).itertuples()
    for row in records:
        keys = {key: value for key in _ROW_KEYS if pd.notna(value := getattr(row, key))}
        column = row.metric.replace("_", " ")
        if pd.notna(row.layer):
            column += f", {sets[row.dataset].layers[int(row.layer)]}"
        if pd.notna(row.leaf):
            column += f", {row.leaf}"
        lines = tables.setdefault((row.data if pd.notna(row.data) else "", *keys), {})
        line = tuple(each if isinstance(each, str) else number(each) for each in keys.values())
        lines.setdefault(line, {})[column] = Estimate(row.mean, row.low, row.high)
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
            cells = [span(values), "fitted", "", ""]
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
