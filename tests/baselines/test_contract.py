"""Every built-in method is found and tested here, with no edit when one is added."""

import pytest

from benchmarks.checks.method import faults
from benchmarks.config.registry import built_in


@pytest.mark.parametrize("name", built_in())
def test_it_meets_the_contract(name):
    assert faults(built_in()[name]) == []
