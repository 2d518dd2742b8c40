from copy import deepcopy

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from baselines.deep_gambler import Gamble
from baselines.group_dro import WorstGroup
from baselines.label_cvar import LabelCVaR
from lam.methods.layerwise import Abstention
from lam.methods.objective import CrossEntropy, Objective, cross_entropy, expand
from lam.training.algorithm import converged
from lam.training.loop import class_shares, train
from lam.training.network import Network
from lam.training.schedule import Schedule

TARGET = torch.arange(40) % 3
NOISE = torch.randn(40, 3, generator=torch.Generator().manual_seed(0))
INPUTS = (2 * torch.eye(3)[TARGET] + NOISE).double()


def new_network(models=1, outputs=3):
    torch.manual_seed(0)
    return Network([3, 5, outputs], models).double()


def trained(kind, settings, schedule, checkpoint=None):
    network = new_network(len(settings), 3 + kind.extra_outputs)
    objective = kind(settings, class_shares(TARGET, 3)).double()
    train(network, objective, INPUTS, TARGET, schedule, 0, checkpoint)
    return network


@pytest.mark.parametrize("optimizer", ["adamw", "sgd"])
def test_it_is_a_plain_torch_loop(optimizer):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(3, 5), nn.ReLU(), nn.Linear(5, 3)).double()
    options = {"params": model.parameters(), "lr": 0.1, "weight_decay": 0.01}
    is_sgd = optimizer == "sgd"
    steps = torch.optim.SGD(**options, momentum=0.9) if is_sgd else torch.optim.AdamW(**options)
    cosine = torch.optim.lr_scheduler.CosineAnnealingLR(steps, 12)
    for epoch in range(4):
        order = torch.randperm(40, generator=torch.Generator().manual_seed(epoch))
        for rows in order[:36].split(12):
            steps.zero_grad()
            nn.functional.cross_entropy(model(INPUTS[rows]), TARGET[rows]).backward()
            steps.step()
            cosine.step()
    network = trained(CrossEntropy, [{"lr": 0.1}], Schedule(4, 12, optimizer, weight_decay=0.01))
    assert_close(network(INPUTS)[0], model(INPUTS))


@pytest.mark.parametrize(
    ("kind", "grid", "schedule"),
    [
        (CrossEntropy, {"weight_decay": (0.0, 0.5)}, Schedule(3, 12)),
        (Abstention, {"alpha": (0.2, 0.7, 0.9)}, Schedule(3, 12, "sgd")),
        (Gamble, {"alpha": (0.2, 0.7)}, Schedule(3, 12)),
        (WorstGroup, {"ascent": (0.01, 1.0)}, Schedule(3, 12)),
        (LabelCVaR, {"level": (0.1, 0.6)}, Schedule(9, 40)),
    ],
)
def test_a_stack_equals_its_models_trained_one_at_a_time(kind, grid, schedule):
    settings = expand({"lr": (0.03, 0.5), **grid})
    alone = [trained(kind, [setting], schedule)(INPUTS) for setting in settings]
    assert_close(trained(kind, settings, schedule)(INPUTS), torch.cat(alone))


def test_with_full_batches_each_model_ends_where_its_loss_was_lowest():
    history = []

    class Recorded(LabelCVaR):
        def forward(self, scores, target):
            history.append(super().forward(scores, target))
            return history[-1]

    settings = [{"lr": lr, "level": 0.1} for lr in (0.01, 50.0)]
    network = trained(Recorded, settings, Schedule(10, 40))
    lowest = torch.stack(history).min(0)
    assert lowest.indices.tolist() == [9, 0]
    final = LabelCVaR(settings, class_shares(TARGET, 3)).double()(network(INPUTS), TARGET)
    assert_close(final, lowest.values)


class NaNLoss(Objective):
    def forward(self, scores, target):
        return cross_entropy(scores, target) * (0.2 - self.setting("lr")).sqrt()


class NaNGradient(Objective):
    def forward(self, scores, target):
        return (scores - scores).sqrt().sum(2)


@pytest.mark.parametrize("schedule", [Schedule(4, 12), Schedule(2, 40)])
def test_a_model_that_diverges_leaves_the_others_as_they_were(schedule):
    scores = trained(NaNLoss, [{"lr": 0.1}, {"lr": 0.5}], schedule)(INPUTS)
    assert converged(scores, NaNLoss) == [0]
    assert_close(scores[:1], trained(NaNLoss, [{"lr": 0.1}], schedule)(INPUTS))


@pytest.mark.parametrize(
    ("kind", "schedule"), [(NaNLoss, Schedule(10**9, 12)), (NaNGradient, Schedule(1, 40))]
)
def test_when_all_diverge_training_stops_and_none_can_be_chosen(kind, schedule):
    scores = trained(kind, [{"lr": 0.3}, {"lr": 0.5}], schedule)(INPUTS)
    with pytest.raises(FloatingPointError, match=f"{kind.__name__} became NaN .* every setting"):
        converged(scores, kind)


class EveryStep:
    def __init__(self, start=None):
        self.start, self.states = start, []

    def load(self):
        return self.start

    def is_due(self):
        return True

    def save(self, state):
        self.states.append(deepcopy(state))


@pytest.mark.parametrize(("kind", "batch"), [(WorstGroup, 12), (LabelCVaR, 40)])
def test_a_resumed_training_ends_as_an_unbroken_one(kind, batch):
    settings = [{"lr": lr, "ascent": 0.5, "level": 0.1} for lr in (0.1, 5.0)]
    whole = trained(kind, settings, Schedule(6, batch), first := EveryStep())
    resumed = trained(kind, settings, Schedule(6, batch), second := EveryStep(first.states[3]))
    assert len(second.states) == len(first.states) - 4
    assert_close(resumed.state_dict(), whole.state_dict(), atol=0, rtol=0)


def test_schedules_by_hand():
    halving = Schedule(4, 10, halve_every=2, ramp=0.25)
    assert [halving.rate(step, 25) for step in range(8)] == [0.5, 1, 1, 1, 0.5, 0.5, 0.5, 0.5]
    bounded = Schedule(2, 10, min_steps=5, max_steps=50)
    assert [bounded.steps(rows) for rows in (3, 100, 1000)] == [5, 20, 50]
    assert Schedule(9, 256).capped(640) == Schedule(9, 64, max_steps=10)
    with pytest.raises(ValueError, match="batch must be at least 1"):
        Schedule(1, 0)
