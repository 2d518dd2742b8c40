import pytest

from baselines.best import Best
from baselines.conditional_softmax import ConditionalSoftmax
from baselines.label_cvar import LCVaR, Standard
from baselines.lam_tuned import TunedLAM
from lam import Taxonomy
from lam.methods.layerwise import LAM
from lam.methods.pairing import paired
from lam.training.algorithm import trainings

TREE = Taxonomy.from_paths(map(tuple, ["ax", "ay", "b"]))


def history(training):
    earlier = history(training.start) if training.start else []
    return [*earlier, (training.objective.__name__, training.layer, training.stage)]


@pytest.mark.parametrize(
    ("is_linear", "before"),
    [
        (True, [("CrossEntropy", 1, "warm_up")]),
        (
            False,
            [
                ("CrossEntropy", 0, "warm_up"),
                ("Abstention", 0, "tune"),
                ("CrossEntropy", 1, "new_head"),
            ],
        ),
    ],
)
def test_an_upper_layer_starts_from_the_leaf_model_if_it_has_a_body(is_linear, before):
    _, (upper,) = trainings(LAM, 0.1, TREE, is_linear)
    assert history(upper) == [*before, ("Abstention", 1, "tune")]


def test_each_alpha_starts_from_its_own_leaf_model():
    leaves, upper = trainings(TunedLAM, 0.15, TREE, is_linear=False)
    assert [each.alpha for each in upper] == [0.15, *TunedLAM.alpha_grid]
    assert [each.start.start for each in upper] == leaves


def test_a_flat_objective_trains_the_leaves_alone():
    ((standard,),), ((robust,),) = (trainings(each, 0.1, TREE, False) for each in (Standard, LCVaR))
    assert robust.start == standard
    assert robust.stage_among({"warm_up": 0, "tune": 0}) == "tune"
    assert robust.stage_among({"warm_up": 0, "tune": 0, "full_batch": 0}) == "full_batch"


def test_outputs_of_its_own_get_the_warm_up_s_schedule_unless_they_are_the_classes():
    def stages(taxonomy, is_linear):
        ((training,),) = trainings(ConditionalSoftmax, 0.1, taxonomy, is_linear)
        return [stage for *_, stage in history(training)]

    assert stages(TREE, is_linear=False) == ["warm_up", "warm_up"]
    assert stages(TREE, is_linear=True) == ["warm_up"]
    assert stages(Taxonomy.flat(3), is_linear=True) == ["warm_up", "tune"]


def test_companions_follow_the_layers_and_a_paired_rule_needs_the_leaves_alone():
    listed = [each for (each,) in trainings(paired(LAM, Best), 0.1, TREE, False)]
    assert [each.objective for each in listed] == [LAM.objective, *Best.companions]
    assert {each.layer for each in listed} == {0}
