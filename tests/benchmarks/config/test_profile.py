import pytest

from benchmarks.config.profile import PROFILES, load_profile
from benchmarks.experiments.leaderboard import contenders
from lam import Taxonomy
from lam.training.algorithm import trainings


def test_setting_the_seeds_sets_them_for_every_task():
    shipped, changed = (
        load_profile("standard"),
        load_profile("standard", ["seeds=2", "first_seed=7"]),
    )
    assert min(len(shipped.seeds_of(task)) for task in shipped.recipes) >= 5
    assert changed.seeds_of("birds") == changed.seeds_of("tnbc", ranked=True) == range(7, 9)


def test_another_trunk_drops_the_side_that_suited_the_first():
    standard, dinov2 = (load_profile(name).recipes["birds"] for name in ("standard", "dinov2"))
    assert (standard.pixels, dinov2.pixels) == (160, None)
    assert dinov2.tune == standard.tune


@pytest.mark.parametrize("name", PROFILES)
def test_compared_methods_try_equally_many_settings(name):
    profile = load_profile(name)
    for task, recipe in profile.recipes.items():
        sizes = {}
        for method in contenders():
            training = trainings(method, 0.1, Taxonomy.flat(3), is_linear=True)[0][0]
            stage = recipe.stages[training.stage_among(recipe.stages)]
            changes = recipe.changes_to(method.objective)
            # Others start from the best warm-up, whose tuning is thus common to all.
            if training.start:
                sizes[method.name] = len(training.settings(stage, changes, profile.grid_points))
        assert len(set(sizes.values())) == 1, (task, sizes)
