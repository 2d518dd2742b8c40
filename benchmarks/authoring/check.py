"""`lam check`: says in plain words where a method breaks the contract."""

from collections import defaultdict
from pathlib import Path

from benchmarks.authoring.loss_contract import check_loss
from benchmarks.authoring.rule_contract import check_rule
from benchmarks.authoring.toys import TREES, Toy, toy
from benchmarks.errors import InputError, explain
from benchmarks.registry import Code, built_in, from_file
from lam.method import Method
from lam.objective import Objective
from lam.threads import limit_threads


def check_file(file: Path) -> bool:
    """Print the faults of each method in `file`, and return whether there were none."""
    methods, passed = from_file(file), True
    for method in methods:
        found = faults(method)
        if [each.name for each in methods].count(method.name) > 1:
            found.append("another method in this file has the same `name`")
        print(f"{method.name}: {'FAILED' if found else 'ok'}")
        for fault in found:
            print(f"  - {fault}")
        passed &= not found
    return passed


def faults(method: type[Method]) -> list[str]:
    """All that is wrong with a method. Each tree gives its first fault, as that may cause more."""
    try:
        _check_declarations(method)
    except InputError as error:
        return [str(error)]
    trees = defaultdict(list)
    for tree, taxonomy in TREES.items():
        if fault := first_fault(method, toy(taxonomy)):
            trees[fault].append(tree)
    return [f"on a {' or '.join(names)} tree, {fault}" for fault, names in trees.items()]


def first_fault(method: type[Method], task: Toy) -> str | None:
    try:
        with limit_threads(1):
            check_loss(method, task)
            check_rule(method, task)
    except Exception as error:
        return explain(error)
    return None


def _check_declarations(method: type[Method]) -> None:
    if not isinstance(method.name, str) or not method.name.strip():
        raise InputError(f"`name` must be some text, not {method.name!r}")
    # A file in baselines/ is itself the built-in method of its name.
    owner = built_in().get(method.name, method)
    if not Code.of(owner).file.samefile(Code.of(method).file):
        raise InputError(f"the name {method.name!r} is taken by a built-in method; choose another")
    if not (isinstance(method.objective, type) and issubclass(method.objective, Objective)):
        raise InputError("`objective` must be a subclass of lam.Objective")
    Code.of(method.objective)  # Raises unless a worker process could find it.
    for name, values in method.objective.grid.items():
        if not isinstance(values, tuple | list) or not values:
            raise InputError(f"the grid's {name!r} must be a tuple of values, not {values!r}")
    chooses_by_cost = method.selects_by == "cost" and method.choose is Method.choose
    if chooses_by_cost and not (method.uses_alpha or method.objective.uses_alpha):
        raise InputError(
            "with `uses_alpha = False` there is no cost to choose a model by; "
            'set `selects_by = "worst_class_risk"`'
        )
