import pytest

from lam.methods.alpha_search import next_alpha, returned_round

TARGET = (0.7, 0.1, 0.2)
FAR, NEAR, NEAREST = (0.3, 0.3, 0.4), (0.6, 0.15, 0.25), (0.68, 0.11, 0.21)
NEARER_IN_ONE_RATE = (0.4, 0.1, 0.5)


def test_a_class_that_errs_too_little_pays_more_to_abstain():
    assert next_alpha([0.2] * 3, [0.0, 0.3, 0.1], [0.1] * 3) == pytest.approx((0.6, 0.1, 0.2))


@pytest.mark.parametrize(
    ("rates", "expected"),
    [
        ([FAR], 0),
        ([FAR, NEAR, FAR, NEAREST], 1),
        ([NEAR, NEARER_IN_ONE_RATE, NEAREST], 2),
        ([FAR, NEAR, NEARER_IN_ONE_RATE], 1),
    ],
)
def test_it_stops_before_a_round_that_is_worse_in_every_rate(rates, expected):
    assert returned_round(rates, TARGET) == expected
