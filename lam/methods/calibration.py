"""Temperature scaling (Guo et al. 2017)."""

import math

from torch import Tensor, nn

_LOG_RANGE = math.log(1e3)


def fit_temperature(scores: Tensor, target: Tensor) -> float:
    """The temperature in [1e-3, 1e3] at which softmax(scores / T) has the least log loss.

    `scores` is (rows, classes). As in Platt scaling, a share 1 / (rows + 2) of each label is
    spread over all classes, or rows that are all classified rightly would ask for T = 0.
    """
    from scipy.optimize import brentq  # Here, so that `import lam` stays light.

    by_class = (scores - scores.amax(1, keepdim=True)).T.contiguous()
    spread = 1 / (len(target) + 2)
    wanted = (1 - spread) * by_class.gather(0, target[None]).mean() + spread * by_class.mean()

    def slope(log_sharpness: float) -> float:
        """The loss is convex in 1 / T, so this derivative only rises."""
        weights = (by_class * math.exp(log_sharpness)).softmax(0)
        return float((weights * by_class).sum(0).mean() - wanted)

    if slope(-_LOG_RANGE) >= 0:
        return math.exp(_LOG_RANGE)
    if slope(_LOG_RANGE) <= 0:
        return math.exp(-_LOG_RANGE)
    return math.exp(-brentq(slope, -_LOG_RANGE, _LOG_RANGE, xtol=1e-3))


def calibrated_log_loss(scores: Tensor, target: Tensor) -> float:
    """The log loss of scores (rows, classes) at their best temperature."""
    return float(nn.functional.cross_entropy(scores / fit_temperature(scores, target), target))
