"""The node of least expected cost under calibrated probabilities. If flat, this is Chow's rule."""

from torch import Tensor

from lam import Calibrated


class BayesDecoding(Calibrated):
    name = "bayes-decoding"
    label = "Bayes decoding"

    def predict(self, scores: list[Tensor]) -> Tensor:
        # With one α, a node's expected cost is α·layer + 1 − P(node).
        climbing = self.alpha * self.taxonomy.layer.double()
        return (climbing - self.probabilities(scores)).argmin(1)
