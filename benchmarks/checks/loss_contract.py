"""What every objective must do, tried on made-up scores. A breach is an `InputError`."""

from collections.abc import Sequence
from inspect import getattr_static

import torch
from torch import Tensor

from benchmarks.checks.toys import ALPHAS, Toy
from benchmarks.errors import InputError
from lam.methods.objective import Objective, Setting, expand
from lam.taxonomy import Taxonomy
from lam.training.loop import class_shares

# A prime, so that the rows' axis is not mistaken for the models' or the classes'.
_ROWS = 17
# A trained model is this sure of some rows, and in float32 their probability is then exactly 1.
_SURE = 30.0


def check_loss(kind: type[Objective], task: Toy) -> None:
    classes, outputs = task.taxonomy.n_leaves, kind.outputs(task.taxonomy, 0)
    if not isinstance(outputs, int) or outputs < 1:
        raise InputError(f"`outputs` must return a positive whole number, not {outputs!r}")
    alphas = {"alpha": ALPHAS} if kind.uses_alpha else {}
    settings = expand({"lr": (0.01, 0.1), **kind.grid, **alphas})
    shares, target = class_shares(task.training.leaves, classes), task.training.leaves[:_ROWS]
    shape = len(settings), outputs, _ROWS
    scores = torch.randn(shape, generator=torch.Generator().manual_seed(0)).mT

    def run(settings: Sequence[Setting], scores: Tensor) -> Tensor:
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(0)
            objective = kind.build(settings, shares.clone(), task.taxonomy)
            # Twice, since state that the first step leaves shows only in the second.
            return torch.cat([_step(objective, scores, target) for _ in range(2)], 1)

    together = run(settings, scores)
    if not torch.equal(together, run(settings, scores)):
        raise InputError("the loss changes under one seed; draw random numbers from torch alone")
    for model in 0, len(settings) - 1:
        # A random loss draws other numbers when alone, so it gets other neighbours instead.
        if _is_random(kind.build(settings, shares.clone(), task.taxonomy), scores, target):
            others = (2 * scores).index_copy(0, torch.tensor([model]), scores[[model]])
            apart = run(settings, others)[model]
        else:
            apart = run([settings[model]], scores[[model]])[0]
        if not torch.allclose(together[model], apart, rtol=1e-3, atol=1e-5):
            raise InputError(
                "a model's loss depends on the other models of its stack; never reduce over the "
                "first axis of the scores, and read settings with self.setting(name)"
            )
    sure = scores.clone()
    sure[:, : _ROWS // 2, 0] += _SURE
    try:
        run(settings, sure)
    except InputError as error:
        raise InputError(f"{error}, once some rows' top score leads by {_SURE:g}") from None
    _check_logits(kind, sure[0], task.taxonomy)


def _check_logits(kind: type[Objective], scores: Tensor, taxonomy: Taxonomy) -> None:
    logits, rows = kind.logits(given := scores.clone(), taxonomy), len(scores)
    widths = taxonomy.n_leaves, len(taxonomy.real)
    if not isinstance(logits, Tensor) or logits.shape not in [(rows, each) for each in widths]:
        raise InputError(
            "the loss's `logits` must turn its outputs into a column for each leaf, or for each "
            "node in taxonomy.real"
        )
    is_default = getattr_static(kind, "logits") is vars(Objective)["logits"]
    if is_default and scores.shape[1] != taxonomy.n_leaves + kind.extra_outputs:
        raise InputError("a loss with `outputs` of its own must say how to read them, in `logits`")
    if not logits.amax(1).isfinite().all():
        raise InputError("the loss's `logits` are NaN or infinite on finite scores")
    if not torch.equal(given, scores):
        raise InputError("the loss's `logits` changes its inputs; avoid in-place operations")


def _step(objective: Objective, scores: Tensor, target: Tensor) -> Tensor:
    """Each model's mean loss and then its gradient, as one row."""
    if list(objective.parameters()):
        raise InputError("the loss has parameters, which are never trained; keep state in buffers")
    origin = scores.clone().requires_grad_()
    given, given_target = origin.clone(), target.clone()
    losses = objective(given, given_target)
    if not (torch.equal(given, scores) and torch.equal(given_target, target)):
        raise InputError("the loss changes its inputs; avoid in-place operations such as -=")
    if not isinstance(losses, Tensor) or losses.shape not in (scores.shape[:1], scores.shape[:2]):
        got = f"shape {tuple(losses.shape)}" if isinstance(losses, Tensor) else type(losses)
        raise InputError(f"the loss must have the shape (models, rows) or (models,), but has {got}")
    losses = losses.reshape(len(scores), -1).mean(1, keepdim=True)
    _require(objective, losses.isfinite()[:, 0], "the loss is NaN or infinite")
    if losses.requires_grad:
        losses.sum().backward()
    if origin.grad is None:
        raise InputError("the loss has no gradient; it must not detach the scores")
    gradient = origin.grad.flatten(1)
    _require(objective, gradient.isfinite().all(1), "the loss's gradient is NaN or infinite")
    _require(objective, gradient.any(1), "the loss has no gradient: it is zero on every row")
    return torch.cat([losses.detach(), gradient], 1)


def _require(objective: Objective, passed: Tensor, fault: str) -> None:
    """Raise unless every model passed. If only some did, name a setting that did not."""
    if not passed.all():
        setting = objective.settings[int(passed.byte().argmin())]
        raise InputError(f"{fault} with {setting}" if passed.any() else fault)


def _is_random(objective: Objective, scores: Tensor, target: Tensor) -> bool:
    with torch.random.fork_rng([]):
        before = torch.get_rng_state()
        _step(objective, scores, target)
        return not torch.equal(before, torch.get_rng_state())
