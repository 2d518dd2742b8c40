"""The leaderboard as tables and sentences, for the page, the reference and the terminal alike."""

from collections import Counter
from collections.abc import Iterator

from benchmarks.report.contents import Data, Report, Section, where
from benchmarks.report.text import Estimate, TextTable, listing, number
from benchmarks.scoring.intervals import caution

_MEANS = {
    "Accuracy": "mean_accuracy",
    "Coverage": "mean_coverage",
    "Hierarchical F1": "mean_hierarchical_f1",
    "hAURC": "mean_haurc",
    "Worst-class risk": "mean_worst_class_risk",
}


class Ranking:
    """The methods on one data set.

    Attributes:
        costs: Each method's mean cost over α: by rank, and within a rank the least first.
        against: The label of the method that paired differences are taken from. Format 1 has none.
    """

    def __init__(self, section: Section, data: Data) -> None:
        self.section, self.data, self.label = section, data, section.report.label
        self._rows = where(section.table, dataset=data.name)
        self._rows = self._rows[self._rows["split"] != "validation"]
        costs = self.column("mean_cost")
        self.ranks = {name: int(rank.mean) for name, rank in self._cells("mean_cost_rank").items()}
        order = sorted(costs, key=lambda name: (self.ranks[name], costs[name].numbers[0] or 0))
        self.costs = {name: costs[name] for name in order}
        reference = section.details.get("reference", {}).get(data.name)
        self.against = reference and self.label(reference)

    def column(self, metric: str, alpha: float | None = None) -> dict[str, Estimate]:
        """By method. Those that rank first in it, alone or tied, are marked."""
        ranks = self._cells(f"{metric}_rank", alpha)
        best = {name for name, rank in ranks.items() if rank.numbers[0] == 1}
        return self._cells(metric, alpha, "+z.4f" if "gap" in metric else ".4f", best)

    def place(self, method: str) -> str:
        rank = self.ranks[method]
        return f"{rank}=" if Counter(self.ranks.values())[rank] > 1 else str(rank)

    def table(self, brief: bool = False) -> TextTable:
        """Means over α. A `brief` table suits a terminal: it has intervals for costs alone, and
        methods go by the names that `--method` takes."""
        columns: dict[str, dict] = {
            "Cost": self.costs,
            f"Cost − {self.against}'s": self.column("mean_cost_gap_to_reference"),
        }
        for title, metric in _MEANS.items():
            cells = self.column(metric)
            if not brief:
                columns[title] = cells
            elif metric not in ("mean_coverage", "mean_hierarchical_f1"):
                columns[title] = {name: cell.mean for name, cell in cells.items()}
        if self.data.facts["model"]:
            seconds = self._cells("seconds_training", spec=".2f")
            columns["Training (s)"] = {name: cell.mean for name, cell in seconds.items()}
        if self.data.facts["model"] and not brief:
            settings = where(self.section.settings, dataset=self.data.name)
            tried = settings.groupby("method")["candidates"].max()
            columns["Candidates"] = {name: number(count) for name, count in tried.items()}
        return self._table(columns, by_name=brief)

    def by_alpha(self) -> Iterator[TextTable]:
        """The cost at each α, and its paired differences."""
        titles = {
            "cost": "Cost",
            "cost_gap_to_best": "Cost − the best's",
            "cost_gap_to_reference": f"Cost − {self.against}'s",
        }
        for metric, title in titles.items():
            if alphas := sorted(where(self._rows, metric=metric)["alpha"].unique()):
                columns = {f"α = {alpha:g}": self.column(metric, alpha) for alpha in alphas}
                yield self._table(columns)._replace(title=title)

    def outcome(self) -> str:
        """Who has the least cost, and who cannot be told from it."""
        best, *others = self.costs
        tied = [self.label(name) for name in others if self.ranks[name] == 1]
        sentence = f"{self.label(best)} has the least cost, {self.costs[best]}."
        if tied:
            return f"{sentence} The data cannot tell it from {listing(tied)}."
        return f"{sentence} Every other method costs more, beyond noise." if others else sentence

    def caution(self) -> str:
        """Says how few they are, if the intervals rest on few groups or rows."""
        if "n_groups" not in self._rows:
            return ""
        fewest = self._rows.groupby("metric")[["n_groups", "n_rows"]].min()
        sentences = {
            "The intervals rest on {}.": caution(*fewest.loc["mean_cost"]),
            "The smallest class has {}.": caution(None, fewest["n_rows"]["mean_worst_class_risk"]),
        }
        return " ".join(sentence.format(few) for sentence, few in sentences.items() if few)

    def _cells(
        self, metric: str, alpha: float | None = None, spec: str = ".0f", best: set | None = None
    ) -> dict[str, Estimate]:
        rows = where(self._rows, metric=metric, **({} if alpha is None else {"alpha": alpha}))
        return {
            name: Estimate(*numbers, spec=spec, is_best=name in (best or ()))
            for name, *numbers in rows[["method", "mean", "low", "high"]].to_numpy()
        }

    def _table(self, columns: dict[str, dict], by_name: bool = False) -> TextTable:
        columns = {title: cells for title, cells in columns.items() if cells}
        rows = [
            [
                self.place(name),
                name if by_name else self.label(name),
                *(cells.get(name, "n/a") for cells in columns.values()),
            ]
            for name in self.costs
        ]
        return TextTable(["Rank", "Method", *columns], rows)


def rankings(report: Report) -> list[Ranking]:
    """One for each data set, if the leaderboard ran."""
    if report.experiments.get("leaderboard", {"error": "not run"})["error"]:
        return []
    section = report.section("leaderboard")
    return [each for data in section.data.values() if (each := Ranking(section, data)).costs]


def standings(boards: list[Ranking]) -> TextTable:
    """Where LAM stands on each data set, beside the method with the least cost."""
    rows = []
    for board in (board for board in boards if "lam" in board.costs):
        best, ours = next(iter(board.costs)), board.costs["lam"]
        # Not LAM's rank, in which a wide interval can lift it above cheaper methods.
        means = [cost.numbers[0] or 0 for cost in board.costs.values()]
        cheaper = f"{sum(mean < (ours.numbers[0] or 0) for mean in means)} of {len(means) - 1}"
        gap = board.column("mean_cost_gap_to_best").get("lam", "n/a")
        least = board.costs[best].mean
        rows.append([board.data.title, board.label(best), least, ours.mean, gap, cheaper])
    header = ["Data set", "Least cost", "Its cost", "LAM's cost", "Difference", "Cheaper than LAM"]
    return TextTable(header, rows)


def what_beats_lam(boards: list[Ranking]) -> str:
    """Empty if LAM is on no leaderboard."""
    boards = [board for board in boards if "lam" in board.costs]
    behind = [board for board in boards if board.ranks["lam"] > 1]
    if not behind:
        return "Nothing costs less beyond noise, on any data set here." if boards else ""
    leads: dict[str, list[str]] = {}
    for board in behind:
        best = next(iter(board.costs))
        least, ours = (board.costs[name].numbers[0] or 0 for name in (best, "lam"))
        saving = f"{board.data.title} by {1 - least / ours:.1%}"
        leads.setdefault(board.label(best), []).append(saving)
    winners = "; ".join(f"{method} on {listing(sets)}" for method, sets in leads.items())
    return (
        f"On {len(behind)} of {len(boards)} data sets the best method costs less than LAM, beyond "
        f"noise: {winners}."
    )
