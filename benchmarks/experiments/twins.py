"""The unit that sets the closed form beside the LP on one real data set."""

from dataclasses import dataclass

import torch

from baselines.lp_drl import LPDRL
from benchmarks.units.sweeps import SPLITS, Features, scores_of
from benchmarks.units.trial import Trial
from benchmarks.units.unit import Artifact, Artifacts, Unit
from lam.game.solution import decide
from lam.methods.layerwise import LAM
from lam.training.loop import Checkpoint, class_shares, train
from lam.training.network import Network, infer
from lam.training.schedule import Schedule

ALPHA = 0.3
_SCHEDULE = Schedule(epochs=1, batch=32, optimizer="sgd", min_steps=50, max_steps=50)
_ROWS = 128


@dataclass(frozen=True, eq=False)
class Twins(Unit):
    """Trains LAM and LP-based DRL from the same random linear model in float64, and compares the
    solvers on the validation scores of the model that `trial` chose."""

    trial: Trial
    features: Features | None

    def __str__(self) -> str:
        return f"{self.source.name} seed {self.seed}: the closed form beside the LP"

    @property
    def kind(self) -> str:
        return "compare with the LP"

    def describe(self) -> object:
        return None

    @property
    def parents(self) -> list[Unit]:
        return [self.trial, *self.trial.parents, *([self.features] if self.features else [])]

    def compute(self, cache: Artifacts, device: torch.device, checkpoint: Checkpoint) -> Artifact:
        from benchmarks.experiments.oracle_cases import (
            game_gap,  # Here, since cvxpy takes a second to load.
        )

        chosen = self.trial.candidates[0][self.trial.artifact(cache).notes["picks"][0]]
        inputs = {split: chosen.sweep.inputs(cache, split) for split in SPLITS}
        if self.features:
            inputs = self.features.artifact(cache).tensors
        labels, classes = self.data.train.labels, self.data.taxonomy.n_leaves
        decisions, weights = {}, []
        for method in LAM, LPDRL:
            with self.seeded(torch.device("cpu")) as seed:
                network = Network([inputs["train"].shape[1], classes]).double()
            shares = class_shares(labels, classes).double()
            objective = method.objective([{"lr": 0.05, "alpha": ALPHA}], shares)
            train(network, objective, inputs["train"].double(), labels, _SCHEDULE, seed)
            weights.append(torch.nn.utils.parameters_to_vector(network.parameters()).detach())
            for split in SPLITS[1:]:
                scores = infer(network, inputs[split].double(), "cpu")[0]
                decisions[f"{method.name}/{split}"] = decide(scores, ALPHA).int()

        scores = scores_of([chosen], cache, "validation")[0]
        scores = scores[:: max(1, len(scores) // _ROWS)][:_ROWS]
        alphas = {
            "small": self.trial.alpha,
            "large": 0.8,
            "class": torch.linspace(0.1, 0.9, classes),
        }
        gaps = {f"game_gap_{kind}_alpha": game_gap(scores, alpha) for kind, alpha in alphas.items()}
        gaps["weight_gap"] = float((weights[0] - weights[1]).abs().max())
        return Artifact(decisions, {"gaps": gaps})
