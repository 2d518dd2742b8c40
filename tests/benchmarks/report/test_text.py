import numpy as np
import pandas as pd
import pytest

from benchmarks.report.text import Estimate, TextTable


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((0.12345, 0.1, 0.2), "0.123 [0.1, 0.2]"),
        ((13264.0, 13264.0, 13264.0), "13,264"),
        ((0.5, np.nan, np.nan), "0.5 [n/a, n/a]"),
        ((np.nan, np.nan, np.nan), "n/a"),
        ((None, None, None), "n/a"),
    ],
)
def test_estimates_read_well(numbers, text):
    assert Estimate(*numbers) == text


def test_a_table_is_taken_away_as_unrounded_numbers_under_its_own_names(tmp_path):
    rows = [["a, b", Estimate(0.12345, 0.1, 0.2)], ["α", "n/a"]]
    TextTable(["Method", "Cost"], rows).write_csv(tmp_path / "a.csv")
    assert pd.read_csv(tmp_path / "a.csv").fillna(-1).to_dict("list") == {
        "Method": ["a, b", "α"],
        "Cost": [0.12345, -1],
        "Cost, low": [0.1, -1],
        "Cost, high": [0.2, -1],
    }
