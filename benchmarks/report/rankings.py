"""The leaderboard as tables of text, for the page, the reference and the terminal alike."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from benchmarks.report.contents import Data, Report, Section, where
from benchmarks.report.views import TextTable, estimate, number


def rankings(report: Report, brief: bool = False) -> Iterator[tuple[Data, TextTable]]:
    """A table for each data set, if the leaderboard ran.

    A `brief` one suits a terminal: it has the means over α alone, and methods go by the names that
    `--method` takes.
    """
    for section in report.sections():
        if section.id == "leaderboard":
            yield from ((data, _ranking(section, data, brief)) for data in section.data.values())


def standings(report: Report) -> str:
    """Where LAM stands on each leaderboard, beside the method with the least mean cost."""
    places = []
    for data, board in rankings(report):
        for rank, method, cost, *_ in board.rows:
            if method == report.label("lam"):
                _, best, least, *_ = board.rows[0]
                lead = f"{best} has {least.split()[0]}"
                place = f"tied at {rank[:-1]}" if rank.endswith("=") else rank
                places.append(f"{data.title} {place} (cost {cost.split()[0]}; {lead})")
    return ", ".join(places)


def _ranking(section: Section, data: Data, brief: bool) -> TextTable:
    """By mean cost. A star marks those that rank first in a column, alone or tied."""

    def by_method(metric: str, **keys: Any) -> dict[str, Any]:
        rows = section.rows(metric, dataset=data.name, **keys)
        return dict(zip(rows["method"], rows.itertuples(), strict=True))

    def column(metric: str, **keys: Any) -> dict[str, str]:
        spec = ".4f" if brief else ".3f"
        cells = {name: estimate(row, spec) for name, row in by_method(metric, **keys).items()}
        for name, rank in by_method(f"{metric}_rank", **keys).items():
            if rank.mean == 1 and not brief:
                cells[name] += " ★"
        return cells

    alphas = [] if brief else sorted(section.rows("cost")["alpha"].unique())
    columns = {
        "Mean cost": column("mean_cost"),
        **{f"Cost, α={alpha:g}": column("cost", alpha=alpha) for alpha in alphas},
        "Mean accuracy": column("mean_accuracy"),
        "Worst-class risk": column("mean_worst_class_risk"),
        "Training (s)": {
            name: f"{row.mean:.2f}" for name, row in by_method("seconds_training").items()
        },
    }
    if not brief:
        tried = where(section.settings, dataset=data.name).groupby("method")["candidates"].max()
        columns["Candidates"] = {name: number(count) for name, count in tried.items()}
    costs, ranks, rows = by_method("mean_cost"), by_method("mean_cost_rank"), []
    sharing = Counter(rank.mean for rank in ranks.values())
    for name in sorted(costs, key=lambda name: costs[name].mean):
        rank = ranks[name].mean
        place = f"{rank:g}=" if sharing[rank] > 1 else f"{rank:g}"
        cells = [each.get(name, "n/a") for each in columns.values()]
        rows.append([place, name if brief else section.report.label(name), *cells])
    return TextTable(["Rank", "Method", *columns], rows)
