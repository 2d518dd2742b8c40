"""`lam new`: a working method to start from."""

import re
import shlex
from pathlib import Path

from benchmarks.config.registry import built_in
from benchmarks.errors import InputError

_TEMPLATE = '''\
"""A method to edit. `lam check` and `lam run --method` take this file."""

from torch import Tensor

import lam


{loss}class {title}Method(lam.Calibrated):
    """Predicts the lowest node whose probability is above 1 − α."""

    name = "{name}"
{objective}\

    def predict(self, scores: list[Tensor]) -> Tensor:
        """A node for each row. Nodes are numbered from the leaves up to the root."""
        is_sure = self.probabilities(scores) > 1 - self.alpha  # (rows, nodes)
        return is_sure.byte().argmax(1)
'''
_LOSS = '''\
class {title}Loss(lam.Objective):
    """The focal loss. One model is trained for each value in the grid and each learning rate."""

    grid = {{"gamma": (1.0, 2.0)}}

    def forward(self, scores: Tensor, target: Tensor) -> Tensor:
        """From scores (models, rows, classes) and classes (rows,) to losses (models, rows)."""
        losses = lam.cross_entropy(scores, target)
        return (1 - (-losses).exp()) ** self.setting("gamma") * losses


'''
_OBJECTIVE = """\
    objective = {title}Loss  # Without this line the models are trained on cross-entropy.
"""


def write_template(file: Path, rule_only: bool = False) -> None:
    """Create `file`, with a method that is named after it: `my_idea.py` holds `my-idea`."""
    words = re.findall(r"[^\W_]+", file.stem.lower())
    if file.suffix != ".py" or not words:
        raise InputError(f"a method's file needs a name such as my_method.py, not {file.name!r}")
    if file.exists():
        raise InputError(f"{file} already exists, and was left as it is")
    if (name := "-".join(words)) in built_in():
        raise InputError(f"a built-in method is already named {name!r}; choose another file name")
    title = "".join(map(str.capitalize, words))
    title = title if title.isidentifier() else "My"
    loss, objective = (
        "" if rule_only else each.format(title=title) for each in (_LOSS, _OBJECTIVE)
    )
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("x", encoding="utf-8") as stream:
        stream.write(_TEMPLATE.format(name=name, title=title, loss=loss, objective=objective))
    word = shlex.quote(str(file))
    print(f"Wrote the method {name!r} to {file}. Edit it, and then:")
    print(f"  lam check {word}\n  lam run --method {word} --method lam")
