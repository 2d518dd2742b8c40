"""Judges every claim on a run, and gives the result as the plain data of `claims.json`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from benchmarks.claims.claim import Claim, Context
from benchmarks.claims.sources import CLAIMS
from benchmarks.claims.verdicts import (
    CONTRADICTED,
    INCONCLUSIVE,
    Exact,
    Measured,
    Part,
    agree,
    evidence_to_settle,
    holm,
    verdict,
)
from benchmarks.experiments.run import Run
from benchmarks.scoring.intervals import evidence, interval

_UNDEFINED = "This could not be computed, so it counts neither way."


def claims_document(run: Run) -> list[dict[str, Any]]:
    return [_describe(claim, run) for claim in CLAIMS]


def why_untested(run: Run, experiment: str, tasks: Sequence[str]) -> str:
    """Empty if the experiment ran, on real data for all these tasks."""
    if experiment not in run.findings:
        return f"{experiment} was not run"
    if run.findings[experiment].error:
        return f"{experiment} failed"
    if absent := [task for task in tasks if task not in run.tasks]:
        return f"the run left out {' and '.join(absent)}"
    sources = [run.tasks[task].source for task in tasks]
    stand_ins = [source.name for source in sources if source.stand_in]
    return f"a stand-in was used for {' and '.join(stand_ins)}" if stand_ins else ""


def judge(found: Sequence[Part | Context]) -> dict[str, Any]:
    """A claim's verdict and all that goes with it."""
    parts = [each for each in found if not isinstance(each, Context)]
    corrected = list(zip(parts, holm(parts), strict=True))
    outcome, reason, to_settle = verdict(parts), "", ""
    if not parts:
        reason = "the profile has none of the settings that it is judged on"
    elif outcome == INCONCLUSIVE:
        reason, to_settle = _why_open(parts)
    elif outcome == CONTRADICTED and any(isinstance(part, Measured) for part in parts):
        reason = "no part has an advantage that matters"
        if any(part.verdict(among) == CONTRADICTED for part, among in corrected):
            reason = "at least one part goes the other way"
    is_split = not agree({part.verdict() for part in parts})
    return {
        "verdict": outcome,
        "reason": reason,
        "to_settle": to_settle,
        "parts": [_part(*pair, is_split) for pair in corrected],
        "context": [_quantity(each) for each in found if isinstance(each, Context)],
    }


def _describe(claim: Claim, run: Run) -> dict[str, Any]:
    untested = why_untested(run, claim.experiment, claim.tasks)
    tasks = () if untested else claim.tasks
    judged = judge([] if untested else list(claim.read(run.findings[claim.experiment])))
    return {
        **{name: getattr(claim, name) for name in ("id", "statement", "source", "judged_on")},
        "experiment": claim.experiment,
        "profile": run.profile.name,
        "changes": run.changes,
        "seeds": min((len(run.seeds(task)) for task in tasks), default=0),
        "data": [{"dataset": each.name, "grade": each.grade} for each in map(run.data, tasks)],
        **judged,
        "reason": untested or judged["reason"],
    }


def _why_open(parts: Sequence[Part]) -> tuple[str, str]:
    """The reason, and what would settle it."""
    if any(isinstance(part, Measured) and part.has_one_seed for part in parts):
        return "one seed gives no verdict on anything trained", "Run it with more seeds."
    needed = evidence_to_settle(parts)
    if needed:
        rows = f" and {needed.times_the_rows:g} times the test rows"
        amount = f"{needed.seeds:,} seeds{rows if needed.times_the_rows > 1 else ''}"
        return "", f"If the estimates hold, about {amount} would settle it."
    if any(np.isnan(p.value if isinstance(p, Exact) else p.samples.mean) for p in parts):
        return "a part could not be computed", ""
    return "", "If the estimates hold, even 100 times the seeds and test rows would not settle it."


def _part(part: Part, among: int, is_split: bool) -> dict[str, Any]:
    plain, corrected = part.verdict(), part.verdict(among)
    if isinstance(part, Exact):
        note = _UNDEFINED if np.isnan(part.value) else ""
        return {"name": part.name, "verdict": plain, "estimate": _number(part.value), "note": note}
    mean, low, high = part.interval(among)
    note = _UNDEFINED if np.isnan(mean) else ""
    if is_split and corrected != plain:
        note = f"It counts as {corrected}, after Holm's correction."
    return _quantity(part) | {
        "verdict": plain,
        "margin": _number(part.margin),
        "corrected_verdict": corrected,
        "corrected_low": _number(low),
        "corrected_high": _number(high),
        "note": note,
    }


def _quantity(each: Measured | Context) -> dict[str, Any]:
    numbers = zip(("estimate", "low", "high"), map(_number, interval(each.samples)), strict=True)
    described = {"name": each.name, **dict(numbers), "level": each.samples.level, "unit": each.unit}
    return described | evidence(each.samples)


def _number(value: float | None) -> float | None:
    """JSON has no NaN or infinity."""
    return float(value) if value is not None and np.isfinite(value) else None
