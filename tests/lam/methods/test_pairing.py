import pytest

from baselines.bias_tuning import BiasTuning
from baselines.climbing import Climbing
from baselines.conditional_softmax import ConditionalSoftmax
from baselines.darts import RewardDARTS
from baselines.deep_gambler import DeepGambler
from baselines.p_norm import PNorm
from baselines.soft_max_margin import SoftMaxMargin
from benchmarks.checks.method import first_fault
from benchmarks.checks.toys import TREES, toy
from lam import LAM
from lam.methods.pairing import paired


@pytest.mark.parametrize(
    ("loss", "rule"),
    [
        (ConditionalSoftmax, Climbing),
        (SoftMaxMargin, PNorm),
        (SoftMaxMargin, BiasTuning),
        (DeepGambler, RewardDARTS),
    ],
)
def test_a_calibrated_rule_reads_any_loss(loss, rule):
    method = paired(loss, rule)
    assert (method.name, method.objective) == (f"{loss.name}+{rule.name}", loss.objective)
    assert first_fault(method, toy(TREES["ragged"])) is None


def test_a_cascade_cannot_read_another_loss():
    with pytest.raises(ValueError, match="lam does not read calibrated probabilities"):
        paired(ConditionalSoftmax, LAM)
