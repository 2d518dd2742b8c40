"""Forms of DARTS that the paper's figures need, and that are not methods in their own right."""

from baselines.darts import AbstainDARTS, RewardDARTS


class UncalibratedRewardDARTS(RewardDARTS):
    name = "darts-reward-uncalibrated"
    label = "DARTS (reward), uncalibrated"
    calibrated = False


class UncalibratedAbstainDARTS(AbstainDARTS):
    name = "darts-abstain-uncalibrated"
    label = "DARTS (abstain loss), uncalibrated"
    calibrated = False


class TargetDARTS(RewardDARTS):
    name = "darts-target"
    label = "DARTS at accuracy 0.9"
    accuracy = 0.9
