"""A report's claims in words, in tables, and as the geometry of a forest plot."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from benchmarks.claims.verdicts import agree
from benchmarks.report.contents import ClaimRecord, Report
from benchmarks.report.text import Estimate, TextTable, number, span

# Each has a sign, so that none depends on colour.
SIGNS = {
    "supported": "✓",
    "partly supported": "◐",
    "contradicted": "✗",
    "absent": "∅",
    "inconclusive": "?",
    "not tested": "–",
}
_PARTS = {"supported": "for", "absent": "absent", "contradicted": "against", "inconclusive": "open"}


def tally(claims: list[ClaimRecord]) -> str:
    counts = Counter(claim["verdict"] for claim in claims)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in SIGNS if counts[verdict])


def rests_on_data(claim: ClaimRecord) -> bool:
    """Or would, had it been tested."""
    return bool(claim["data"]) or not claim["parts"]


def counted(claim: ClaimRecord) -> Iterator[dict[str, Any]]:
    """Its parts, each with the verdict that the rule counted."""
    is_split = not agree({part["verdict"] for part in claim["parts"]})
    for part in claim["parts"]:
        own = part["verdict"]
        if not is_split or part.get("corrected_verdict", own) == own:
            yield part
        else:
            note = f"On its own it is {own}. Corrected, it is {estimate(part, corrected=True)}."
            yield part | {"verdict": part["corrected_verdict"], "note": note}


def split_decision(claim: ClaimRecord) -> str:
    """How many of its parts have each verdict: one word would hide that."""
    counts, plain = (
        Counter(part["verdict"] for part in each) for each in (counted(claim), claim["parts"])
    )
    words = [f"{counts[name]} {word}" for name, word in _PARTS.items() if counts[name]]
    return ", ".join(words if counts == plain else [*words, "after correction"])


def grounds(report: Report, claim: ClaimRecord) -> str:
    used = report.data_of(claim)
    if not used:
        return "needs no data" if claim["parts"] else claim["reason"]
    models = dict.fromkeys(data.model for data in used)
    sets = "; ".join(f"{data.full_title} ({data.grade})" for data in used)
    return f"{sets}; {', '.join(models)}; {seeds([claim])}"


def seeds(claims: list[ClaimRecord]) -> str:
    """How many those that rest on data have, as in "5 to 40 seeds"."""
    parts = [(claim, part) for claim in claims if claim["data"] for part in claim["parts"]]
    counts = span(part.get("n_seeds") or claim["seeds"] for claim, part in parts)
    return "one seed" if counts == "1" else f"{counts}\N{NO-BREAK SPACE}seeds"


def overview(report: Report) -> TextTable:
    rows = [
        [c["statement"], c["source"], c["verdict"], split_decision(c), grounds(report, c)]
        for c in report.claims
    ]
    return TextTable(["Claim", "Source", "Verdict", "Parts", "Data and model"], rows)


def by_run(runs: dict[str, Report]) -> dict[str, dict[str, ClaimRecord]]:
    """By its statement, each claim that rests on data, as the runs that tested it judged it."""
    first, *_ = runs.values()
    return {
        claim["statement"]: {
            title: own
            for title, run in runs.items()
            for own in run.claims
            if own["id"] == claim["id"] and own["verdict"] != "not tested"
        }
        for claim in filter(rests_on_data, first.claims)
    }


def across(runs: dict[str, Report]) -> TextTable:
    """With the count of parts where they differ: equal verdicts can rest on unequal evidence."""

    def cell(claim: ClaimRecord | None) -> str:
        word = claim["verdict"] if claim else "not tested"
        parts = split_decision(claim) if claim else ""
        return f"{SIGNS[word]} {word}" + (f" ({parts})" if "," in parts else "")

    rows = [
        [statement, *(cell(found.get(title)) for title in runs)]
        for statement, found in by_run(runs).items()
    ]
    return TextTable(["The source says", *runs], rows)


def retried(runs: dict[str, Report]) -> int:
    """How many claims were tested on more than one model."""
    return sum(
        len({tuple(data.model for data in runs[run].data_of(own)) for run, own in found.items()})
        > 1
        for found in by_run(runs).values()
    )


def varying(runs: dict[str, Report]) -> dict[str, list[str]]:
    """The claims on which the runs that tested them disagree, with the verdicts that occur."""
    seen = {
        statement: [each for each in SIGNS if any(c["verdict"] == each for c in found.values())]
        for statement, found in by_run(runs).items()
    }
    return {statement: verdicts for statement, verdicts in seen.items() if len(verdicts) > 1}


def shifting(runs: dict[str, Report]) -> list[str]:
    """The claims with one verdict throughout, though a part that holds in one run is absent or
    contradicted in another."""

    def shifts(claims: Iterable[ClaimRecord]) -> bool:
        seen = {(part["name"], part["verdict"]) for claim in claims for part in counted(claim)}
        failed = {name for name, verdict in seen if verdict in ("absent", "contradicted")}
        return any((name, "supported") in seen for name in failed)

    found, varied = by_run(runs), varying(runs)
    return [each for each in found if each not in varied and shifts(found[each].values())]


def models(run: Report) -> str:
    """Those that its verdicts rest on."""
    used = (data for claim in run.claims for data in run.data_of(claim))
    sets: dict[str, dict[str, None]] = {}
    for data in used:
        sets.setdefault(data.model, {})[data.title] = None
    return "; ".join(f"{model} ({', '.join(titles)})" for model, titles in sets.items())


def estimate(quantity: dict[str, Any], corrected: bool = False) -> Estimate:
    """Of a part, or of an item of context."""
    value = quantity["estimate"]
    low, high = ("corrected_low", "corrected_high") if corrected else ("low", "high")
    return Estimate(value, quantity.get(low, value), quantity.get(high, value))


def parts(claim: ClaimRecord) -> TextTable:
    rows = []
    for part in claim["parts"]:
        margin = part.get("margin")
        intervals = estimate(part), estimate(part, corrected=True)
        numbers = [*intervals, number(margin, ".3g") if margin else ""]
        rows.append([part["name"], part.get("unit", ""), *numbers, part["verdict"], part["note"]])
    return TextTable(["Part", "Unit", "Value", "Corrected", "Margin", "Verdict", "Note"], rows)


def context(claim: ClaimRecord) -> TextTable:
    rows = [[each["name"], each["unit"], estimate(each)] for each in claim["context"]]
    return TextTable(["Context, which is not judged", "Unit", "Value"], rows)


class Forest(NamedTuple):
    """Measured parts of one unit, on an axis that holds them all, zero and their margins."""

    unit: str
    parts: list[dict[str, Any]]
    low: float
    high: float

    def place(self, value: float) -> str:
        """Along the plot, with room at its sides."""
        return f"{3 + 94 * (value - self.low) / (self.high - self.low or 1):.3f}%"


def forests(claim: ClaimRecord) -> Iterator[Forest]:
    measured = [part for part in counted(claim) if "level" in part]
    for unit in dict.fromkeys(part["unit"] for part in measured):
        own = [part for part in measured if part["unit"] == unit]
        marks = [part[key] or 0 for part in own for key in ("estimate", "low", "high", "margin")]
        yield Forest(unit, own, min(0, *marks), max(0, *marks))
