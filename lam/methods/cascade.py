"""Prediction by layers: a row goes up from the leaves until some layer does not abstain."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from lam.costs import cost_of
from lam.methods.method import Candidates, Method
from lam.methods.scores import usable

Decide = Callable[[Tensor], Tensor]


def abstaining_cost(decisions: Tensor, target: Tensor, classes: int, alpha: Any) -> float:
    """One layer's mean cost: 0 if right, 1 if wrong, and α for the decision `classes`, abstain."""
    target = target.to(decisions.device)
    alphas = torch.tensor(alpha, dtype=torch.float64, device=target.device).expand(classes)[target]
    abstains = decisions == classes
    return float(cost_of(alphas, abstains, (decisions != target) & ~abstains).mean())


class Cascade(Method):
    """The prediction half of the paper's Algorithm 2. A subclass gives one layer's `rule`."""

    def rule(self, scores: Tensor, target: Tensor, alpha: Any) -> Decide:
        """From a layer's validation scores and classes, a function from scores (rows, outputs)
        to decisions (rows,). With k classes, the decision k abstains."""
        raise NotImplementedError(f"{type(self).__name__} must define rule(scores, target, alpha)")

    def choose(self, candidates: list[Candidates], leaves: Tensor) -> list[int]:
        """Pick each layer's model by that layer's own abstaining cost."""
        picks = []
        for layer, models in enumerate(candidates):
            target, classes = self.taxonomy.labels_at(layer, leaves), self.taxonomy.sizes[layer]
            tried = map(usable, models.scores)
            decisions = (self._rule(scores, target, self.alpha)(scores) for scores in tried)
            costs = [abstaining_cost(each, target, classes, self.alpha) for each in decisions]
            picks.append(costs.index(min(costs)))
        return picks

    def fit(self, scores: list[Tensor], leaves: Tensor) -> None:
        self.rules = [
            self._rule(
                each, self.taxonomy.labels_at(layer, leaves), setting.get("alpha", self.alpha)
            )
            for layer, (each, setting) in enumerate(zip(scores, self.settings, strict=True))
        ]

    def predict(self, scores: list[Tensor]) -> Tensor:
        nodes = torch.full((len(scores[0]),), self.taxonomy.root, device=scores[0].device)
        waiting = torch.arange(len(nodes), device=nodes.device)
        for layer, rule in enumerate(self.rules):
            decisions = rule(usable(scores[layer][waiting]))
            predicted = decisions != self.taxonomy.sizes[layer]
            nodes[waiting[predicted]] = self.taxonomy.offsets[layer] + decisions[predicted]
            waiting = waiting[~predicted]
        return nodes

    def _rule(self, scores: Tensor, target: Tensor, alpha: Any) -> Decide:
        if not callable(rule := self.rule(usable(scores), target.to(scores.device), alpha)):
            raise ValueError("`rule` must return a function from a layer's scores to its decisions")
        return rule
