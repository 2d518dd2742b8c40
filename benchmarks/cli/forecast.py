"""How long a unit will take, from a few steps on random inputs of the same shape."""

import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import cache

import torch
from torch import Tensor

from benchmarks.data import Source
from benchmarks.models.trunks import Trunk, is_pretrained
from benchmarks.units.sweeps import SPLITS, Features, Sweep
from benchmarks.units.trial import Trial
from benchmarks.units.unit import Unit
from lam.methods.method import Candidates
from lam.methods.objective import CrossEntropy, Objective
from lam.training.loop import train
from lam.training.network import Network, infer
from lam.training.schedule import Schedule

# The rows of each split, for data that is not on disk. For `aves` they are those of all 1,258
# species, since only the download tells how many of the photos show the paper's 155.
_PUBLISHED_ROWS = {
    "aves": (129_555, 14_395, 3_774),
    "cub": (5_994, 1_931, 3_863),
    "tnbc": (24_234, 11_166, 153_990),
    "cifar10": (50_000, 2_000, 8_000),
    "svhn": (73_257, 2_000, 24_032),
    "covertype": (11_340, 3_780, 565_892),
}
_STEPS, _FORWARD_ROWS = 5, 32
# Allowances in seconds, for what has no steps to time: reading and writing a unit's files,
# and a whole unit of any other kind.
_FILES, _TRUNK_FILES, _OTHER_UNIT = 0.02, 1.0, 20.0


class Forecast:
    """Times each kind of step once.

    `absent` holds the stand-ins that are only there to give their shape to real data.
    """

    def __init__(self, device: str, absent: set[Source]) -> None:
        self.device, self.absent = torch.device(device), absent
        self._timings: dict[Hashable, float] = {}
        self._trunk = cache(Trunk)

    def seconds(self, unit: Unit) -> float:
        if isinstance(unit, Sweep):
            return self._sweep(unit)
        if isinstance(unit, Trial):
            return _FILES + self._rule(unit)
        if isinstance(unit, Features):
            return _TRUNK_FILES + sum(self._rows(unit).values()) * self._forward(unit, unit.trunk)
        return _OTHER_UNIT

    def _sweep(self, sweep: Sweep) -> float:
        rows = self._rows(sweep)
        steps, scored = sweep.schedule.steps(rows["train"]), rows["validation"] + rows["test"]
        batch = min(sweep.schedule.batch, rows["train"])
        seconds = _FILES + steps * self._head_step(sweep, batch)
        if sweep.trunk:
            seconds += _TRUNK_FILES + steps * self._trunk_step(sweep, batch)
            seconds += scored * self._forward(sweep, sweep.trunk)
        return seconds

    def _head_step(self, sweep: Sweep, batch: int) -> float:
        """A step of all that lies above the trunk. Timed apart, one trunk serves every loss."""

        def measure() -> float:
            inputs = torch.randn(batch, self._width(sweep), device=self.device)
            network = replace(sweep, trunk="").new_network(inputs)
            classes = sweep.data.taxonomy.sizes[sweep.layer]
            shares = torch.full([classes], 1 / classes)
            try:
                objective = sweep.objective.load()(sweep.settings, shares)
            except ValueError:  # Settings made for the real classes may not suit a stand-in's few.
                objective = CrossEntropy(sweep.settings, shares)
            return self._step(network, objective, inputs, sweep.schedule)

        alphas = tuple(setting.get("alpha") for setting in sweep.settings)
        kind = sweep.source.name, sweep.stage, sweep.layer, sweep.objective, batch, alphas
        return self._once(kind, measure)

    def _trunk_step(self, sweep: Sweep, batch: int) -> float:
        def measure() -> float:
            trunk = self._trunk(sweep.trunk, sweep.augmentation)
            objective = CrossEntropy([{"lr": 0.0}], torch.full([2], 0.5))
            images = self._images(sweep, sweep.trunk, batch)
            return self._step(Network([trunk.width, 2], 1, trunk), objective, images, schedule)

        schedule = sweep.schedule
        kind = sweep.trunk, sweep.augmentation, self._side(sweep, sweep.trunk)
        return self._once((*kind, schedule.optimizer, batch), measure)

    def _step(
        self, network: Network, objective: Objective, inputs: Tensor, schedule: Schedule
    ) -> float:
        target = torch.arange(len(inputs)) % len(objective.shares)
        # `train` ends by waiting for the device, which only several steps make up for.
        steps = 1 if self.device.type == "cpu" and inputs.ndim > 2 else _STEPS
        short = replace(schedule, min_steps=steps, max_steps=steps)
        network.to(self.device)
        return _time(lambda: train(network, objective, inputs, target, short, 0)) / steps

    def _forward(self, unit: Unit, trunk: str) -> float:
        """The time for one row to pass through a trunk."""

        def measure() -> float:
            images = self._images(unit, trunk, _FORWARD_ROWS)
            network = self._trunk(trunk, "none")
            return _time(lambda: infer(network, images, self.device)) / len(images)

        return self._once((trunk, self._side(unit, trunk)), measure)

    def _rule(self, trial: Trial) -> float:
        """Choosing among the candidates, and predicting every validation and test row."""
        rows = self._rows(trial)

        def measure() -> float:
            method = trial.method.load()(trial.taxonomy, trial.alpha)
            leaves = torch.arange(rows["validation"]) % trial.taxonomy.n_leaves
            candidates = []
            for layer, models in enumerate(trial.candidates):
                outputs = trial.taxonomy.sizes[layer] + method.objective.extra_outputs
                scores = torch.randn(len(models), outputs, len(leaves)).mT
                candidates.append(Candidates([model.setting for model in models], scores))
            choosing = _time(lambda: method.select(candidates, leaves), repeats=1)
            predicting = _time(
                lambda: method.checked_predict([each.scores[0] for each in candidates])
            )
            return choosing + predicting * (1 + rows["test"] / len(leaves))

        kind = trial.source.name, trial.method, tuple(map(len, trial.candidates))
        # Without a trunk the scores are computed anew, which costs less than a step on those rows.
        sweeps = [models[0].sweep for models in trial.candidates if not models[0].sweep.trunk]
        batches = [min(sweep.schedule.batch, rows["train"]) for sweep in sweeps]
        scoring = sum(
            self._head_step(sweep, batch) / batch / len(sweep.settings)
            for sweep, batch in zip(sweeps, batches, strict=True)
        )
        scored = rows["validation"] * len(trial.candidates[0]) + rows["test"]
        return self._once(kind, measure) + scoring * scored

    def _once(self, kind: Hashable, measure: Callable[[], float]) -> float:
        if kind not in self._timings:
            self._timings[kind] = measure()
        return self._timings[kind]

    def _rows(self, unit: Unit) -> Mapping[str, int]:
        if unit.source not in self.absent:
            return {split: len(getattr(unit.data, split)) for split in SPLITS}
        counts = _PUBLISHED_ROWS[unit.source.name]
        cap = unit.source.max_rows or max(counts)
        return {split: min(count, cap) for split, count in zip(SPLITS, counts, strict=True)}

    def _width(self, sweep: Sweep) -> int:
        trunk = sweep.features.trunk if sweep.features else sweep.trunk
        return self._trunk(trunk, "none").width if trunk else sweep.data.validation.inputs.shape[1]

    def _side(self, unit: Unit, trunk: str) -> int:
        return unit.source.pixels if unit.data.kind == "photo" or is_pretrained(trunk) else 32

    def _images(self, unit: Unit, trunk: str, rows: int) -> Tensor:
        """On the CPU, so that the time includes the copy to the device."""
        side = self._side(unit, trunk)
        return torch.randint(256, (rows, 3, side, side), dtype=torch.uint8)


def _time(work: Callable[[], object], repeats: int = 2) -> float:
    """The last of a few runs, since the first also sets up kernels and memory."""
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        seconds = time.perf_counter() - started
    return seconds
