"""The unit that makes DARTS answer as many rows as LAM, layer by layer."""

from dataclasses import dataclass

import torch

from benchmarks.units.matched import MatchedTrial
from benchmarks.units.sweeps import scores_of
from benchmarks.units.unit import Artifact, Artifacts, Unit
from lam.methods.curves import step_curve
from lam.training.loop import Checkpoint


@dataclass(frozen=True, eq=False)
class SameShare(Unit):
    """For each layer below the root, the test predictions of `trial`'s DARTS at the λ where the
    share of rows answered by that layer is nearest to its rival's. It reads no test labels."""

    trial: MatchedTrial
    light = True

    def __str__(self) -> str:
        return f"{self.trial}, answering as many rows as LAM"

    @property
    def kind(self) -> str:
        return self.trial.kind

    def describe(self) -> object:
        return None

    @property
    def parents(self) -> list[Unit]:
        return [self.trial, *self.trial.parents]

    def compute(self, cache: Artifacts, device: torch.device, checkpoint: Checkpoint) -> Artifact:
        trial, tree = self.trial, self.trial.taxonomy
        model = trial.candidates[0][trial.artifact(cache).notes["picks"][0]]
        darts = trial.method.load()(tree, trial.alpha)
        darts.fit([scores_of([model], cache, "validation")[0]], self.data.validation.labels)
        steps = darts.steps([scores_of([model], cache, "test")[0]])
        rivals = tree.layer[trial.rival.artifact(cache).tensors["test"].long()]
        found = []
        for layer in range(tree.depth):
            multipliers, shares = step_curve(steps.breaks, tree.layer[steps.nodes] <= layer)
            gaps = (shares - (rivals <= layer).double().mean()).abs().round(decimals=12)
            found.append(steps.at(float(multipliers[gaps.argmin()])))
        return Artifact({"test": torch.stack(found).int()})
