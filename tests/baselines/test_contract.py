"""Every built-in method is found and tested here, with no edit when one is added."""

import pytest

from benchmarks.authoring.check import faults, first_fault
from benchmarks.authoring.toys import TREES, toy
from benchmarks.registry import built_in
from lam.fitting import Rows

each_method = pytest.mark.parametrize("name", built_in())


@each_method
def test_it_meets_the_contract(name):
    assert faults(built_in()[name]) == []


@each_method
def test_it_meets_it_with_a_class_absent_from_training_and_another_from_validation(name):
    def without(rows, leaf):
        return Rows(*(part[rows.leaves != leaf] for part in rows))

    task = toy(TREES["ragged"])
    task = task._replace(training=without(task.training, 6), validation=without(task.validation, 0))
    assert first_fault(built_in()[name], task) is None
