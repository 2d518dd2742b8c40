import pytest
import torch

from baselines.climbing import Climbing


def fitted(taxonomy, data, accuracy=None):
    method = Climbing(taxonomy, 0.2)
    method.accuracy = accuracy
    method.fit(*data)
    return method


def test_it_stops_where_a_walk_up_the_parents_stops(taxonomy, draw):
    scores, _ = data = draw(taxonomy, 100)
    method = fitted(taxonomy, data)
    for row, predicted in zip(method.probabilities(scores), method.predict(scores), strict=True):
        node = row[: taxonomy.n_leaves].argmax()
        while node != taxonomy.root and row[node] < method.threshold:
            node = taxonomy.parent[node]
        assert predicted == node


def test_no_threshold_costs_less_than_the_fitted_one(taxonomy, draw):
    scores, leaves = data = draw(taxonomy, 200)
    method, costs = fitted(taxonomy, data), []
    for threshold in method.threshold, *torch.linspace(0, 1, 101):
        method.threshold = threshold
        costs.append(method.costs(method.predict(scores), leaves).mean())
    assert costs[0] <= min(costs) + 1e-12


def test_the_guarantee_holds_on_new_rows_and_is_tight(taxonomy, draw):
    """Whichever of 20 rows is left out, 19 promise it 90%: so exactly 18 are right."""
    (scores,), leaves = draw(taxonomy, 20, spread=0.3)
    method, rights = Climbing(taxonomy, 0.2), 0
    method.accuracy = 0.9
    for row in torch.eye(20, dtype=torch.bool):
        # The promise is for fixed probabilities, so no temperature is fitted.
        method.threshold = method.tune([scores[~row]], leaves[~row])
        rights += int(taxonomy.is_right(method.predict([scores[row]]), leaves[row]))
    assert rights == 18


def test_the_guarantee_survives_the_fitted_temperature(taxonomy, draw):
    scores, leaves = draw(taxonomy, 5000, spread=1)
    methods = [fitted(taxonomy, draw(taxonomy, 199, spread=1), 0.9) for _ in range(20)]
    rights = torch.stack([taxonomy.is_right(each.predict(scores), leaves) for each in methods])
    assert rights.double().mean() == pytest.approx(0.9, abs=0.02)


def test_too_few_rows_for_a_guarantee_give_the_root(taxonomy, draw):
    method = fitted(taxonomy, draw(taxonomy, 8), accuracy=0.9)
    assert (method.predict(draw(taxonomy, 50, spread=100)[0]) == taxonomy.root).all()
