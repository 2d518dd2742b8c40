"""This project's own method: four models' probabilities are pooled, reshaped and Bayes decoded.

Its parts were chosen by cross-validation within validation data alone.
"""

import math

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor, nn

from baselines.hxe import HierarchicalCrossEntropy
from lam import Candidates, CrossEntropy, LeastCost, Objective, Taxonomy
from lam.methods.calibration import fit_temperature
from lam.methods.probabilities import LOG_FLOOR, NodeProbabilities
from lam.methods.scores import below_top

# The weights are few, so rows with this many scores in all are enough to fit them.
_FITTED_SCORES = 2**23
# The pull towards a plain average, which decides the weights when there are few rows.
_PRIOR = 1.0


class OneAgainstRest(Objective):
    """A logistic loss for each class against all others. Trained afresh, its models err on other
    rows than a softmax's do, and so add the most to a pool."""

    grid = CrossEntropy.grid

    @classmethod
    def keeps_head(cls, taxonomy: Taxonomy, layer: int) -> bool:
        """Flat tasks gain little from a pool, so there the short training will do."""
        return taxonomy.depth == 1

    def forward(self, scores: Tensor, target: Tensor) -> Tensor:
        odds = scores.mT - math.log(max(1, len(self.shares) - 1))  # Scores of 0 are a fair guess.
        own = odds.gather(1, target.expand(len(scores), 1, -1))[:, 0]
        return nn.functional.softplus(odds).sum(1) - own


class Best(LeastCost):
    """The logits are a weighted sum of `terms`. On saved scores the pool is that one model."""

    name = "best"
    label = "Pooled decoding (best)"
    summary = "Bayes decoding, calibrated on the tree; where it trains, four models are pooled."
    companions = (CrossEntropy, HierarchicalCrossEntropy, OneAgainstRest)

    def choose(self, candidates: list[Candidates], leaves: Tensor) -> list[int]:
        """Add one model after another: the one with which the average has the least log loss."""
        if all(len(models.scores) == 1 for models in candidates):
            return [0] * len(candidates)
        picks, total = [], candidates[0].scores.new_zeros(())
        for member, models in enumerate(candidates):
            logits = [self._leaf_logits(member, each) for each in models.scores]
            tried = [_log_probabilities(each, fit_temperature(each, leaves)) for each in logits]
            target, size = leaves.to(models.scores.device), member + 1
            losses = [nn.functional.cross_entropy((total + each) / size, target) for each in tried]
            picks.append(int(torch.stack(losses).argmin()))
            total = total + tried[picks[-1]]
        return picks

    def fit(self, scores: list[Tensor], leaves: Tensor) -> None:
        logits = [self._leaf_logits(*member) for member in enumerate(scores)]
        self.temperatures = [fit_temperature(each, leaves, self.row_weights) for each in logits]
        some = slice(None, None, math.ceil(logits[0].numel() / _FITTED_SCORES))
        terms = self.terms([each[some] for each in scores])
        counts = torch.ones(len(leaves)) if self.row_weights is None else self.row_weights
        average = np.r_[np.full(len(scores), 1 / len(scores)), np.zeros(len(terms) - len(scores))]
        self.weights = _least_brier_score(terms, leaves[some], counts[some], average)
        self.threshold = self.tune(scores, leaves)

    def logits(self, scores: list[Tensor]) -> Tensor:
        terms = self.terms(scores)
        pooled = (self.weights.to(terms)[:, None, None] * terms).sum(0)
        # What every model rules out stays out, whatever the weights.
        return pooled.masked_fill_(terms[: len(scores)].amax(0) <= LOG_FLOOR, -torch.inf)

    def terms(self, scores: list[Tensor]) -> Tensor:
        """(models + 3, rows, leaves): each model's calibrated log probabilities, and three shapes
        of their mean, which mend what one temperature cannot."""
        members = [
            _log_probabilities(self._leaf_logits(member, each), self.temperatures[member])
            for member, each in enumerate(scores)
        ]
        mean, tree = torch.stack(members).mean(0), self.taxonomy
        one_scale = nn.functional.layer_norm(mean, [tree.n_leaves])  # As in p-norm, with p = 2.
        heavy_tail = -(mean.amax(1, keepdim=True) - mean).log1p()
        parents = NodeProbabilities(tree, mean, 1.0).of(tree.ancestors[1]).to(mean).log()
        return torch.stack([*members, 2 * one_scale, 3 * heavy_tail, parents])

    def _leaf_logits(self, member: int, scores: Tensor) -> Tensor:
        objective = (self.objective, *self.companions)[member]
        return objective.logits(scores, self.taxonomy)[:, : self.taxonomy.n_leaves]


def _log_probabilities(logits: Tensor, temperature: float) -> Tensor:
    return (below_top(logits) / temperature).log_softmax(1).clamp_(min=LOG_FLOOR)


def _least_brier_score(terms: Tensor, leaves: Tensor, counts: Tensor, start: np.ndarray) -> Tensor:
    """The terms' weights. Unlike the log loss, the Brier score is bounded, as the cost is."""
    flat, truth = terms.flatten(1), leaves.to(terms.device)[:, None]
    counts = counts.to(terms)[:, None] / counts.to(terms).mean()

    def score(weights: np.ndarray) -> tuple[float, np.ndarray]:
        probabilities = (flat.new_tensor(weights) @ flat).view_as(terms[0]).softmax(1)
        errors = probabilities.scatter_add(1, truth, -torch.ones_like(counts))
        pulls = counts * errors * probabilities
        slopes = 2 * flat @ (pulls - probabilities * pulls.sum(1, keepdim=True)).flatten()
        total = float((counts * errors.square()).sum(dtype=torch.float64))
        moved = weights - start
        return total + _PRIOR * moved @ moved, slopes.cpu().numpy() + 2 * _PRIOR * moved

    found = minimize(score, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6})
    return torch.from_numpy(found.x)
