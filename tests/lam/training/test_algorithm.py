import pytest

from baselines.label_cvar import LCVaR, Standard
from baselines.lam_tuned import TunedLAM
from lam import Taxonomy
from lam.methods.layerwise import LAM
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
