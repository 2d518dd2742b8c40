"""The paper's experiments on trained models: Figures 2, 4, 5 and 7, and Table 1."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from baselines.darts import AbstainDARTS, RewardDARTS
from baselines.deep_gambler import DeepGambler, TunedDeepGambler
from benchmarks.data.sets.tnbc import TNBC_TABLE1
from benchmarks.experiments.experiment import Experiment
from benchmarks.experiments.run import Entry, Run
from benchmarks.experiments.same_share import SameShare
from benchmarks.experiments.variants import UncalibratedAbstainDARTS, UncalibratedRewardDARTS
from benchmarks.scoring.metrics import BY_LAYER, RATES, accuracy
from benchmarks.scoring.records import Findings
from benchmarks.scoring.samples import SHARE, per_seed
from benchmarks.scoring.tally import Tally
from benchmarks.units.matched import MatchedTrial
from lam.methods.layerwise import LAM


class Flow(Experiment):
    id = "fig2"
    title = "Training and the cascade"
    caption = (
        "(a) Each layer's model is trained on the labels moved up to that layer. (b) The test rows "
        "of the first seed on their way up the cascade: only those that abstain go on."
    )
    tasks = ("birds",)
    metrics = ("rows_right", "rows_wrong", "rows_abstained")

    def entries(self, run: Run) -> Iterator[Entry]:
        yield Entry("birds", LAM, run.profile.alphas.fig5_birds[0])

    def measure(self, run: Run, findings: Findings) -> None:
        super().measure(run, findings)
        data, recipe = run.data("birds"), run.tasks["birds"].recipe
        findings.details = {
            "sizes": data.taxonomy.sizes,
            "training_rows": len(data.train),
            "trunk": recipe.trunk,
            "frozen": recipe.frozen,
        }


class CellCounts(Experiment):
    id = "table1"
    title = "TNBC cell counts"
    caption = (
        "Cells of each type in each split, beside the paper's Table 1. The authors' split is "
        "unknown; ours is by patient."
    )
    tasks = ("tnbc",)

    def measure(self, run: Run, findings: Findings) -> None:
        data = run.data("tnbc")
        for split in "train", "validation", "test":
            counts = getattr(data, split).labels.bincount(minlength=data.taxonomy.n_leaves)
            for leaf, count in zip(TNBC_TABLE1, counts.tolist(), strict=True):
                findings.add("cells", count, data, split=split, leaf=leaf)
        findings.details = {"published": TNBC_TABLE1}


class LeafRates(Experiment):
    id = "fig4"
    title = "Errors and abstentions against α"
    caption = "LAM's leaf layer on the birds' test rows: (a) the error rate, (b) the abstain rate."
    tasks = ("birds",)
    metrics = RATES

    def entries(self, run: Run) -> Iterator[Entry]:
        for alpha in run.profile.alphas.fig4:
            yield Entry("birds", LAM, alpha, leaves_only=True)


class AgainstDARTS(Experiment):
    id = "fig5"
    title = "LAM against DARTS"
    caption = (
        "Birds: of the rows answered up to a layer, the share that is right. Below that, the share "
        "of all rows that each has answered by that layer, since answering fewer is an easy way to "
        "be more accurate. TNBC: cost against accuracy, one point per α, which falls to the right. "
        "DARTS is calibrated and matched: its λ is the one whose test accuracy is nearest to "
        "LAM's, so it alone has read test labels. The numbers hold uncalibrated DARTS too."
    )
    tasks = ("birds", "tnbc")
    metrics = ("non_abstained_accuracy", "answered_share")

    def entries(self, run: Run) -> Iterator[Entry]:
        variants = RewardDARTS, AbstainDARTS, UncalibratedRewardDARTS, UncalibratedAbstainDARTS
        alphas = run.profile.alphas
        for task in self.tasks_in(run):
            for alpha in alphas.fig5_birds if task == "birds" else alphas.fig5_cells:
                yield Entry(task, LAM, alpha)
                yield from (Entry(task, method, alpha, matched=True) for method in variants)

    def units(self, run: Run) -> Iterator[SameShare]:
        for entry in self.entries(run):
            yield from _same_shares(run, entry)

    def measure(self, run: Run, findings: Findings) -> None:
        super().measure(run, findings)
        for entry in self.entries(run):
            data = run.data(entry.task)
            keys: dict[str, Any] = {"method": entry.name, "alpha": entry.alpha, "split": "test"}
            lam = run.tally(Entry(entry.task, LAM, entry.alpha))
            if entry.matched:
                gap = accuracy(run.tally(entry)) - accuracy(lam)
                findings.add("accuracy_gap", per_seed(abs(gap.by_seed), SHARE), data, **keys)
            run.require(units := _same_shares(run, entry))
            stacks = [unit.artifact(run.cache).tensors["test"] for unit in units]
            for layer, nodes in enumerate(zip(*stacks, strict=True)):
                darts = Tally(data.taxonomy, [data.test] * len(nodes), nodes, data.grouped)
                theirs = BY_LAYER["non_abstained_accuracy"](darts, layer)
                findings.add("accuracy_at_lams_share", theirs, data, layer=layer, **keys)
                shares = (BY_LAYER["answered_share"](each, layer).by_seed for each in (darts, lam))
                left = per_seed(abs(np.subtract(*shares)), SHARE)
                findings.add("share_gap", left, data, layer=layer, **keys)


def _same_shares(run: Run, entry: Entry) -> list[SameShare]:
    """One for each seed of a calibrated DARTS on the birds, and none for any other entry."""
    wanted = entry.task == "birds" and entry.method in (RewardDARTS, AbstainDARTS)
    trials = run.trials(entry) if wanted else ()
    return [SameShare(t.source, t.seed, t) for t in trials if isinstance(t, MatchedTrial)]


class AgainstGambler(Experiment):
    id = "fig7"
    title = "LAM against Deep Gambler"
    caption = (
        "CIFAR10 and SVHN: cost against the share of all test rows that get the right class, one "
        "point per α. Birds: the share of all rows rightly predicted up to a layer. Deep Gambler "
        "is shown with both of its decision rules."
    )
    tasks = ("birds", "cifar10", "svhn")
    metrics = ("cumulative_accuracy",)

    def entries(self, run: Run) -> Iterator[Entry]:
        alphas = run.profile.alphas
        for task in self.tasks_in(run):
            for alpha in alphas.fig7_birds if task == "birds" else alphas.fig7_flat:
                yield from (
                    Entry(task, each, alpha) for each in (LAM, DeepGambler, TunedDeepGambler)
                )
