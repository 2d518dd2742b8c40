"""The paper's experiments on trained models: Figures 2, 4, 5 and 7, and Table 1."""

from collections.abc import Iterator

from baselines.darts import AbstainDARTS, RewardDARTS
from baselines.deep_gambler import DeepGambler, TunedDeepGambler
from benchmarks.data.sets.tnbc import TNBC_TABLE1
from benchmarks.experiments.experiment import Experiment
from benchmarks.experiments.run import Entry, Run
from benchmarks.experiments.variants import UncalibratedAbstainDARTS, UncalibratedRewardDARTS
from benchmarks.scoring.metrics import RATES
from benchmarks.scoring.records import Findings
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
        "(a, b) Birds: of the rows predicted up to a layer, the share that is right. (c) TNBC: "
        "cost against accuracy, one point per α. DARTS is matched: its λ is the one whose test "
        "accuracy is nearest to LAM's, so it alone has read test labels. It is shown with and "
        "without calibration."
    )
    tasks = ("birds", "tnbc")
    metrics = ("non_abstained_accuracy",)

    def entries(self, run: Run) -> Iterator[Entry]:
        variants = RewardDARTS, AbstainDARTS, UncalibratedRewardDARTS, UncalibratedAbstainDARTS
        alphas = run.profile.alphas
        for task, panel in ("birds", alphas.fig5_birds), ("tnbc", alphas.fig5_cells):
            for alpha in panel:
                yield Entry(task, LAM, alpha)
                yield from (Entry(task, method, alpha, matched=True) for method in variants)

    def measure(self, run: Run, findings: Findings) -> None:
        super().measure(run, findings)
        for entry in self.entries(run):
            if entry.matched:
                rival = run.tally(Entry(entry.task, LAM, entry.alpha))
                gap = abs(run.tally(entry).accuracy() - rival.accuracy())[:, :1]
                keys = {"method": entry.name, "alpha": entry.alpha, "split": "test"}
                findings.add("accuracy_gap", gap, run.data(entry.task), **keys)


class AgainstGambler(Experiment):
    id = "fig7"
    title = "LAM against Deep Gambler"
    caption = (
        "(a, b) Cost against the share of all test rows that get the right class, one point per α. "
        "(c, d) Birds: the share of all rows rightly predicted up to a layer. Deep Gambler is "
        "shown with both of its decision rules."
    )
    tasks = ("birds", "cifar10", "svhn")
    metrics = ("cumulative_accuracy",)

    def entries(self, run: Run) -> Iterator[Entry]:
        alphas = run.profile.alphas
        for task in self.tasks:
            for alpha in alphas.fig7_birds if task == "birds" else alphas.fig7_flat:
                yield from (
                    Entry(task, each, alpha) for each in (LAM, DeepGambler, TunedDeepGambler)
                )
