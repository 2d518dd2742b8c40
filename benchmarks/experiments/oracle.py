"""The closed forms against the LP: on seeded games, on trained scores, in training, and in time."""

from collections.abc import Iterator
from timeit import repeat

import numpy as np
import torch
from torch import Tensor

from benchmarks.experiments.experiment import Experiment
from benchmarks.experiments.run import Entry, Run
from benchmarks.experiments.twins import ALPHA, Twins
from benchmarks.scoring.records import HEADLINE, Findings
from benchmarks.scoring.samples import per_seed
from benchmarks.scoring.tally import Tally
from lam.costs import abstention_costs
from lam.game.solution import solve_game
from lam.methods.layerwise import LAM
from lam.taxonomy import Taxonomy

PAPER_CLASSES = 155


class Oracle(Experiment):
    id = "oracle"
    title = "The closed form against the LP"
    caption = (
        "(a) The worst gap between the closed forms and the LP on trained scores, and between the "
        "weights of LAM and LP-based DRL after 50 steps from one random start in float64. (b) The "
        f"test cost of those two briefly trained leaf models at α = {ALPHA}. (c) Time per row for "
        "a batch of 64."
    )
    tasks = ("birds", "tnbc", "cifar10", "svhn", "covertype-linear")

    def units(self, run: Run) -> Iterator[Twins]:
        for task in self.tasks_in(run):
            plan = run.plan(task, seed := run.seeds(task)[0])
            (trial,) = run.trials(Entry(task, LAM, 0.1, leaves_only=True), [seed])
            yield Twins(plan.source, seed, trial, plan.features() if plan.recipe.trunk else None)

    def measure(self, run: Run, findings: Findings) -> None:
        for unit in self.units(run):
            run.require([unit])
            result, data = unit.artifact(run.cache), unit.data
            findings.seeds[data.name] = [unit.seed]
            for metric, gap in result.notes["gaps"].items():
                findings.add(metric, gap, data)
            leaves = Taxonomy.flat(data.taxonomy.n_leaves)
            for name, decisions in sorted(result.tensors.items()):
                method, split = name.split("/")
                tally = Tally(leaves, [getattr(data, split)], [decisions], data.grouped)
                findings.add_tally(tally, data, HEADLINE, method=method, alpha=ALPHA, split=split)
        _check_formulas(findings)
        for classes in 2, 5, 10, 20, 50, 100, PAPER_CLASSES:
            _time_solvers(findings, classes)


def _check_formulas(findings: Findings) -> None:
    """Theorem 1 and the slides' two formulas, each against its LP on seeded cases."""
    from benchmarks.experiments.oracle_cases import game_gap, robust_risk_lp, seeded_games

    games = [(f, a) for f, a in seeded_games(2000) if isinstance(a, float) and a <= 0.5]
    games = [(f, a) for f, a in games if f.shape[1] <= 40]
    findings.add("games", sum(len(scores) for scores, _ in games))
    findings.add("theorem_gap", np.max([game_gap(*game) for game in games]))

    random, dual_gaps, printed_gaps = np.random.default_rng(0), [], []
    for classes in range(2, 12):
        risks = torch.from_numpy(random.random((20, classes)))
        shares, alpha = (
            torch.from_numpy(random.dirichlet([1] * classes)),
            random.uniform(0.05, 0.95),
        )
        exact = robust_risk_lp(risks, shares, alpha)
        # The dual is convex and piecewise linear in λ, so its minimum is at one of the risks.
        least = torch.stack([dual(risks, shares, alpha, each) for each in risks.T]).amin(0)
        dual_gaps.append((least - exact).abs())
        at_printed = dual(risks, shares, alpha, printed_lambda(risks, shares, alpha))
        printed_gaps.append((at_printed - exact).abs())
    findings.add("risk_cases", len(torch.cat(dual_gaps)))
    findings.add("dual_gap", torch.cat(dual_gaps).max())
    findings.add("printed_lambda_gap", torch.cat(printed_gaps).max())


def dual(risks: Tensor, shares: Tensor, alpha: float, multiplier: Tensor) -> Tensor:
    """The main slide's λ + Σ (pᵢ/α)·max(0, Rᵢ − λ), for risks (cases, classes) and λ (cases,)."""
    return multiplier + (risks - multiplier[:, None]).clamp(min=0) @ (shares / alpha)


def printed_lambda(risks: Tensor, shares: Tensor, alpha: float) -> Tensor:
    """The backup slide's λ: the least of 0 and the top risks whose caps sum to at most 1."""
    risks, order = risks.sort(descending=True)
    return risks.where((shares / alpha)[order].cumsum(1) <= 1, 0).amin(1).clamp(max=0)


def _time_solvers(findings: Findings, classes: int) -> None:
    from lam.game.oracle import solve_lp

    scores = torch.from_numpy(np.random.default_rng(0).standard_normal((64, classes)))
    costs = abstention_costs(ALPHA, classes)
    solvers = {"lam": lambda: solve_game(scores, ALPHA), "lp-drl": lambda: solve_lp(scores, costs)}
    for method, solve in solvers.items():
        seconds = np.array(repeat(solve, number=1, repeat=5)[1:])  # Less a warm-up.
        per_row = per_seed(seconds / len(scores), (0, np.inf))
        findings.add("seconds_per_row", per_row, method=method, classes=classes)
