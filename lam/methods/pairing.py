"""One method's objective under another's rule."""

from functools import cache

from lam.methods.method import Calibrated, Method


@cache
def paired(loss: type[Method], rule: type[Method]) -> type[Method]:
    """The method `loss+rule`, in which `rule` reads the leaf models that `loss` trains.

    No module holds the class, so it keeps the two as its `parts`, from which to make it again.
    """
    if not issubclass(rule, Calibrated):
        raise ValueError(
            f"{rule.name} does not read calibrated probabilities, so it cannot be paired with "
            f"the loss of {loss.name}"
        )
    loss_label, rule_label = (each.label or each.name for each in (loss, rule))
    attributes = {
        "name": f"{loss.name}+{rule.name}",
        "label": f"{loss_label} + {rule_label}",
        "summary": f"The loss of {loss_label} under the rule of {rule_label}.",
        "objective": loss.objective,
        "reads_layers": False,
        "parts": (loss, rule),
        "__module__": __name__,
    }
    return type(f"{loss.__name__}{rule.__name__}", (rule,), attributes)
