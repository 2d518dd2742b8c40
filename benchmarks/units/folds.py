"""Cross-validation: the folds' trials, joined into one in which every row is tested once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch.nn.functional import pad

from benchmarks.data import Dataset, Split
from benchmarks.units.trial import HELD_OUT, Trial
from benchmarks.units.unit import Artifact, Artifacts, Unit
from lam.methods.curves import Steps
from lam.training.loop import Checkpoint


@dataclass(frozen=True, eq=False, kw_only=True)
class JoinedTrial(Trial):
    """Its rows are those of all `folds` in turn. Its candidates and choices are the first's."""

    folds: Sequence[Trial]

    @classmethod
    def of(cls, folds: Sequence[Trial]) -> Trial:
        first = folds[0]
        own = first.source, first.seed, first.method, first.alpha, first.candidates
        return cls(*own, folds=folds) if len(folds) > 1 else first

    @cached_property
    def data(self) -> Dataset:
        parts = [fold.data for fold in self.folds]
        validation, test = (_joined([getattr(each, name) for each in parts]) for name in HELD_OUT)
        return replace(parts[0], validation=validation, test=test)

    @property
    def parents(self) -> list[Unit]:
        return [*self.folds]

    def compute(self, cache: Artifacts, device: torch.device, checkpoint: Checkpoint) -> Artifact:
        stored = [fold.artifact(cache).tensors for fold in self.folds]
        tensors = {split: torch.cat([each[split] for each in stored]) for split in HELD_OUT}
        if "breaks" in stored[0]:
            # A step at infinity is never taken, so the node that it leads to does not matter.
            most = max(each["breaks"].shape[1] for each in stored)
            lacking = [(each, (0, most - each["breaks"].shape[1])) for each in stored]
            nodes = torch.cat([pad(each["nodes"], more) for each, more in lacking])
            breaks = torch.cat([pad(each["breaks"], more, value=np.inf) for each, more in lacking])
            tensors |= self.traced(Steps(nodes, breaks))
        return Artifact(tensors, self.folds[0].artifact(cache).notes)


def _joined(splits: Sequence[Split]) -> Split:
    return Split(
        torch.cat([each.labels for each in splits]),
        torch.cat([each.groups for each in splits]).unique(return_inverse=True)[1],
        lambda: torch.cat([each.inputs for each in splits]),
        np.concatenate([each.ids for each in splits]),
    )
