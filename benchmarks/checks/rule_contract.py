"""What every rule must do, tried on briefly trained models. A breach is an `InputError`."""

from copy import deepcopy

import torch
from torch import Tensor

from benchmarks.checks.toys import ALPHAS, Toy
from benchmarks.errors import InputError, explain
from lam.methods.hedging import Hedging
from lam.methods.method import Method
from lam.training.in_memory import Fitting, Stack
from lam.training.network import infer
from lam.training.schedule import Stage

_STAGES = {
    "warm_up": Stage(epochs=20, batch=128, rates=(0.1,)),
    "tune": Stage(epochs=1, batch=16, max_steps=3, rates=(0.01,)),
}


def check_rule(method: type[Method], task: Toy) -> None:
    training, validation = deepcopy((task.training, task.validation))
    fitting = Fitting(task.taxonomy, training, validation, [8], _STAGES, seed=0, grid_points=3)
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)
        stacks = fitting.stacks(method, ALPHAS[0])
        if method.companions and method.reads_any_scores():
            try:
                _apply(method, task, stacks[:1])
            except (ValueError, LookupError) as error:
                raise InputError(
                    f"on saved scores, which have no companions, {explain(error)}"
                ) from None
        rule, scores, nodes = _apply(method, task, stacks)
        if not torch.equal(nodes, _apply(method, task, stacks)[2]):
            raise InputError(
                "the predictions change under one seed; draw random numbers from torch alone, "
                "and keep no state outside the method's instance"
            )
        rows = torch.arange(len(nodes))
        for batch in rows.flip(0), *rows.split(7), *rows.split(1):
            if not torch.equal(nodes[batch], rule.checked_predict([s[batch] for s in scores])):
                raise InputError(
                    "a row's prediction depends on the other rows of its batch; compute "
                    "statistics in `fit`, and use no randomness in `predict`"
                )
        if isinstance(rule, Hedging):
            _check_steps(rule, scores, nodes)


def _check_steps(rule: Hedging, scores: list[Tensor], predicted: Tensor) -> None:
    nodes, breaks = steps = rule.steps(scores)
    if breaks.ndim != 2 or nodes.shape != (len(predicted), breaks.shape[1] + 1):
        raise InputError("`steps` must give nodes (rows, steps + 1) and breaks (rows, steps)")
    if breaks.isnan().any() or (breaks[:, 1:] < breaks[:, :-1]).any():
        raise InputError("the breaks of `steps` must rise along each row, and hold no NaN")
    if (rule.taxonomy.leaf_counts[steps.at(torch.inf)] < rule.taxonomy.n_leaves).any():
        raise InputError(
            "each row's `steps` must end at the root, or no accuracy can be guaranteed"
        )
    if not torch.equal(steps.at(rule.threshold), predicted):
        raise InputError(
            "`predict` differs from `steps` at the threshold, so the curve is not its own"
        )


def _apply(
    method: type[Method], task: Toy, stacks: list[Stack]
) -> tuple[Method, list[Tensor], Tensor]:
    """The fitted rule, the test scores of the models that it chose, and its nodes for them."""
    torch.default_generator.manual_seed(0)
    candidates = deepcopy([stack.candidates for stack in stacks])
    taxonomy, leaves = deepcopy((task.taxonomy, task.validation.leaves))
    rule = method(taxonomy, ALPHAS[0] if method.uses_alpha or method.objective.uses_alpha else None)
    picks = rule.select(candidates, leaves)
    scores = [
        infer(stack.network(pick), task.test.inputs, "cpu")[0]
        for stack, pick in zip(stacks, picks, strict=True)
    ]
    given = deepcopy(scores)
    nodes = rule.checked_predict(given)
    before_and_after = {
        "scores": (
            [*scores, *(stack.candidates.scores for stack in stacks)],
            [*given, *(each.scores for each in candidates)],
        ),
        "labels": ([task.validation.leaves], [leaves]),
        "taxonomy": (
            [task.taxonomy.ancestors, task.taxonomy.parent, task.taxonomy.layer],
            [taxonomy.ancestors, taxonomy.parent, taxonomy.layer],
        ),
    }
    for what, (before, after) in before_and_after.items():
        if not all(map(torch.equal, before, after)):
            raise InputError(
                f"the rule changes its inputs (the {what}), which other methods share; avoid "
                "in-place operations such as -="
            )
    return rule, scores, nodes
