import pytest
from torch.testing import assert_close

from baselines.bayes_decoding import BayesDecoding
from lam import cost_matrix


@pytest.mark.parametrize("alpha", [0.05, 0.3, 0.7])
def test_it_takes_the_cheapest_row_of_the_cost_matrix(alpha, taxonomy, draw):
    scores, leaves = draw(taxonomy, 500)
    method = BayesDecoding(taxonomy, alpha)
    method.fit(scores, leaves)
    probabilities = (scores[0].double() / method.temperature).softmax(1)
    expected_costs = probabilities @ cost_matrix(taxonomy, alpha).T
    assert_close(method.predict(scores), expected_costs.argmin(1))


def test_its_curve_is_its_predictions_at_every_alpha(taxonomy, draw):
    scores, _ = draw(taxonomy, 200)
    method = BayesDecoding(taxonomy, None)
    steps, probabilities = method.steps(scores), scores[0].double().softmax(1)
    for alpha in 0.01, 0.1, 0.45, 0.99:
        assert_close(
            steps.at(1 / alpha), (probabilities @ cost_matrix(taxonomy, alpha).T).argmin(1)
        )
