"""LAM whose layers each take the α that serves the whole cascade best.

The costs decompose by layer but the optimum does not: abstaining on a leaf costs α and then
whatever the layers above lose. So the α to train a layer for is not the α that is charged.
"""

import torch
from torch import Tensor

from lam import LAM, Candidates, decide, usable
from lam.costs import cost_of


class TunedLAM(LAM):
    name = "lam-tuned"
    label = "Tuned LAM"
    summary = "LAM, with each layer trained for the α that serves the whole cascade best."
    alpha_grid = (0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8)

    def choose(self, candidates: list[Candidates], leaves: Tensor) -> list[int]:
        """From the top layer down, pick the model with the least true cost from there upwards."""
        leaves = leaves.to(candidates[0].scores.device)
        above = self.costs(torch.full_like(leaves, self.taxonomy.root), leaves)
        picks: list[int] = []
        for layer, models in reversed(list(enumerate(candidates))):
            classes, target = self.taxonomy.sizes[layer], self.taxonomy.labels_at(layer, leaves)
            pairs = zip(map(usable, models.scores), models.settings, strict=True)
            decisions = torch.stack([decide(scores, setting["alpha"]) for scores, setting in pairs])
            here = cost_of(self.alpha, layer, decisions != target)
            costs = above.where(decisions == classes, here)
            picks.insert(0, int(costs.mean(1).argmin()))
            above = costs[picks[0]]
        return picks
