"""`lam check`: says in plain words where a method breaks the contract."""

import difflib
import sys
from collections import defaultdict
from collections.abc import Sequence
from inspect import getattr_static
from pathlib import Path

from benchmarks.checks.loss_contract import check_loss
from benchmarks.checks.rule_contract import check_rule
from benchmarks.checks.toys import TREES, Toy, toy, with_rare_classes
from benchmarks.config.plugins import Code
from benchmarks.config.registry import built_in, from_file
from benchmarks.errors import InputError, explain
from lam.methods.cascade import Cascade
from lam.methods.hedging import Hedging
from lam.methods.method import Method
from lam.methods.objective import CrossEntropy, Objective
from lam.training.threads import limit_threads


def check_file(file: Path) -> bool:
    """Print the faults of each method in `file`, and return whether there were none."""
    methods, passed = from_file(file), True
    unused = _unused_objectives(methods)
    for method in methods:
        found = faults(method)
        if [each.name for each in methods].count(method.name) > 1:
            found.append("another method in this file has the same `name`")
        if unused and method.objective is CrossEntropy:
            found.append(f"no method uses {unused[0]}; write `objective = {unused[0]}` in one")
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
    if not trees and (fault := first_fault(method, with_rare_classes(toy(TREES["ragged"])))):
        return [f"with a class that has no training or no validation rows, {fault}"]
    return [f"on a {' or '.join(names)} tree, {fault}" for fault, names in trees.items()]


def first_fault(method: type[Method], task: Toy) -> str | None:
    try:
        with limit_threads(1):
            for kind in _objectives(method):
                check_loss(kind, task)
            check_rule(method, task)
    except Exception as error:
        return explain(error)
    return None


def _check_declarations(method: type[Method]) -> None:
    if not isinstance(method.name, str) or not method.name.strip():
        raise InputError(f"`name` must be some text, not {method.name!r}")
    if method.name.endswith("-matched"):
        raise InputError("a name that ends in -matched marks a result that has read test labels")
    # A file in baselines/ is itself the built-in method of its name.
    owner = built_in().get(method.name, method)
    if not Code.of(owner).file.samefile(Code.of(method).file):
        raise InputError(f"the name {method.name!r} is taken by a built-in method; choose another")
    if not isinstance(method.summary, str) or "\n" in method.summary:
        raise InputError("`summary` must be one line of text")
    if not isinstance(method.companions, tuple | list):
        raise InputError("`companions` must be a tuple of objectives, even if there is only one")
    if method.companions and method.choose in (Method.choose, Hedging.choose, Cascade.choose):
        raise InputError("a method with `companions` must pick its models itself, in `choose`")
    for kind in _objectives(method):
        _check_objective(kind)
    _check_spelling(method)
    chooses_by_cost = method.selects_by == "cost" and method.choose in (
        Method.choose,
        Hedging.choose,
    )
    if chooses_by_cost and not (method.uses_alpha or method.objective.uses_alpha):
        raise InputError(
            "with `uses_alpha = False` there is no cost to choose a model by; "
            'set `selects_by = "worst_class_risk"`'
        )


def _objectives(method: type[Method]) -> list[type[Objective]]:
    return list(dict.fromkeys([method.objective, *method.companions]))


def _check_objective(kind: type[Objective]) -> None:
    if not (isinstance(kind, type) and issubclass(kind, Objective)):
        raise InputError("`objective`, and any companion, must be a subclass of lam.Objective")
    Code.of(kind)  # Raises unless a worker process could find it.
    for name, values in kind.grid.items():
        is_tuple = isinstance(values, tuple | list) and values
        if not is_tuple or not all(isinstance(each, int | float) for each in values):
            raise InputError(f"the grid's {name!r} must be a tuple of numbers, not {values!r}")
        if name in ("alpha", "lr"):
            raise InputError(f"the harness sets {name!r}, so the grid needs another name for it")
    for name in "outputs", "keeps_head", "logits":
        if not isinstance(getattr_static(kind, name), classmethod | staticmethod):
            raise InputError(f"a loss's `{name}` must be a @classmethod")
    _check_spelling(kind)


def _check_spelling(own: type) -> None:
    """A misspelt override is never read, and the default is used in silence."""
    bases = [each for each in (Objective, Method, Hedging) if issubclass(own, each)]
    known = {name for base in bases for name in vars(base) if not name.startswith("_")}
    for name in vars(own).keys() - {each for kind in own.__mro__[1:] for each in dir(kind)}:
        for meant in difflib.get_close_matches(name, known - vars(own).keys(), cutoff=0.85):
            raise InputError(f"{own.__name__} defines `{name}`; did you mean `{meant}`?")


def _unused_objectives(methods: list[type[Method]]) -> list[str]:
    """The losses in the methods' file that none of them is trained on."""
    module = sys.modules[methods[0].__module__]
    declared = [each for method in methods for each in (method.objective, method.companions)]
    named = [kind for each in declared for kind in (each if isinstance(each, Sequence) else [each])]
    used = {each for kind in named for each in getattr(kind, "__mro__", ())}
    kinds = [each for each in vars(module).values() if isinstance(each, type)]
    own = [each for each in kinds if issubclass(each, Objective) and each not in used]
    return [each.__name__ for each in own if each.__module__ == module.__name__]
