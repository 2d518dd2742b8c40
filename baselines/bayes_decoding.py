"""The node of least expected cost under calibrated probabilities. If flat, this is Chow's rule."""

from lam import LeastCost


class BayesDecoding(LeastCost):
    name = "bayes-decoding"
    label = "Bayes decoding"
    summary = "The node of least expected cost, under a cross-entropy model's probabilities."
