import pytest

from benchmarks.config.profile import PROFILES, load_profile
from benchmarks.experiments.leaderboard import contenders
from lam import Taxonomy
from lam.training.algorithm import trainings


@pytest.mark.parametrize("name", PROFILES)
def test_compared_methods_try_equally_many_settings(name):
    profile = load_profile(name)
    for task, recipe in profile.recipes.items():
        sizes = {}
        for method in contenders():
            training = trainings(method, 0.1, Taxonomy.flat(3), is_linear=True)[0][0]
            stage = recipe.stages[training.stage_among(recipe.stages)]
            changes = recipe.grids.get(method.objective.__name__, {})
            # Others start from the best warm-up, whose tuning is thus common to all.
            if training.start:
                sizes[method.name] = len(training.settings(stage, changes, profile.grid_points))
        assert len(set(sizes.values())) == 1, (task, sizes)
