"""The second half of the method contract: how trained models' scores become nodes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor

from lam.costs import prediction_costs
from lam.methods.calibration import fit_temperature
from lam.methods.objective import CrossEntropy, Objective, Setting, class_means
from lam.methods.probabilities import NodeProbabilities
from lam.methods.scores import block_rows, usable
from lam.taxonomy import Taxonomy

Read = Callable[[list[Tensor]], Sequence[Tensor]]


@dataclass(frozen=True)
class Candidates:
    """The models trained for one layer, and their validation scores (models, rows, outputs)."""

    settings: Sequence[Setting]
    scores: Tensor


class Method:
    """An objective and a decision rule. As it stands it predicts the leaf with the top score.

    A method is shown validation labels only. `scores` is always a list with one (rows, outputs)
    tensor per trained layer, so `scores[0]` is the leaves', and then one per companion.

    Attributes:
        name: What the command line and the results call it. A class without a name of its own
            is only a base for others.
        label: What figures call it, if not its name.
        summary: One line that explains it, for the report.
        objective: What its models are trained on. Methods with one objective share models.
        reads_layers: False if it reads only the leaf model of a layerwise objective.
        companions: Further objectives, from each of which `choose` picks one more leaf model. One
            may be named twice. Saved scores come without companions.
        selects_by: The validation metric by which `choose` picks a model.
        uses_alpha: False if predictions do not depend on `alpha`, which is then None.
        alpha_grid: Abstaining costs to train for beside `alpha`, for `choose` to pick among.
        settings: The setting of the model chosen for each layer.
    """

    name: str
    label: str = ""
    summary: str = ""
    objective: type[Objective] = CrossEntropy
    reads_layers: bool = True
    companions: Sequence[type[Objective]] = ()
    selects_by: Literal["cost", "worst_class_risk"] = "cost"
    uses_alpha: bool = True
    alpha_grid: Sequence[float] = ()

    def __init__(self, taxonomy: Taxonomy, alpha: Any) -> None:
        self.taxonomy = taxonomy
        self.alpha = alpha
        self.settings: list[Setting] = []

    @classmethod
    def reads_any_scores(cls) -> bool:
        """Whether it is a rule alone, which can read the logits of a model trained elsewhere."""
        return cls.objective is CrossEntropy

    def logits(self, scores: list[Tensor]) -> Tensor:
        """The leaf model's scores as its objective reads them. The leaves' columns come first."""
        return self.objective.logits(scores[0], self.taxonomy)

    def fit(self, scores: list[Tensor], leaves: Tensor) -> None:
        """Fit the rule to validation scores and their true leaves (rows,)."""

    def predict(self, scores: list[Tensor]) -> Tensor:
        """The node (rows,) for each row. It may not depend on the other rows."""
        return usable(self.logits(scores))[:, : self.taxonomy.n_leaves].argmax(1)

    def checked_predict(self, scores: list[Tensor]) -> Tensor:
        """`predict` on blocks of rows, refusing anything but one of the nodes for each row."""
        rows = max(64, 2**22 // self.taxonomy.n_nodes)  # Room for a number for every node.
        return self.in_blocks(lambda block: [self._checked(block)], scores, rows)[0]

    def in_blocks(self, read: Read, scores: list[Tensor], rows: int = 0) -> list[Tensor]:
        """`read(scores)`, from so many rows at a time, or from as many as is quickest."""
        rows, wholes = rows or block_rows(len(self.taxonomy.real)), list[Tensor]()
        for start in range(0, max(1, len(scores[0])), rows):
            parts = read([layer[start : start + rows] for layer in scores])
            # Small results kept in a list would pin the freed blocks between them in the heap.
            wholes = wholes or [part.new_empty(len(scores[0]), *part.shape[1:]) for part in parts]
            for whole, part in zip(wholes, parts, strict=True):
                whole[start : start + rows] = part
        return wholes

    def choose(self, candidates: list[Candidates], leaves: Tensor) -> list[int]:
        """Pick a model for each layer: here, the one setting whose fitted rule does best."""

        def judge(picks: list[int]) -> float:
            nodes = self.checked_predict(self._adopt(candidates, picks, leaves))
            if self.selects_by == "cost":
                return float(self.costs(nodes, leaves).mean())
            return float(self.class_risks(nodes, leaves).max())

        # A setting that diverged on some layer is missing there.
        tried = [layer.settings for layer in candidates]
        shared = [setting for setting in tried[0] if all(setting in each for each in tried)]
        if not shared:
            raise FloatingPointError("no setting converged on every layer")
        if len(shared) == 1:
            return [each.index(shared[0]) for each in tried]
        return min(([each.index(setting) for each in tried] for setting in shared), key=judge)

    def select(self, candidates: list[Candidates], leaves: Tensor) -> list[int]:
        """Choose the models, fit the rule to them, and return the choice."""
        picks = self.choose(candidates, leaves)
        self._adopt(candidates, picks, leaves)
        return picks

    def costs(self, nodes: Tensor, leaves: Tensor) -> Tensor:
        """C(node, leaf) for each pair."""
        return prediction_costs(self.taxonomy, self.alpha, nodes, leaves.to(nodes.device))

    def class_risks(self, nodes: Tensor, leaves: Tensor) -> Tensor:
        """Within each true leaf, the share of predictions that are not that leaf."""
        leaves = leaves.to(nodes.device)
        return class_means((nodes != leaves).double()[None], leaves, self.taxonomy.n_leaves)[0]

    def _checked(self, scores: list[Tensor]) -> Tensor:
        scores = [usable(scores[0]), *scores[1:]]
        nodes, rows = torch.as_tensor(self.predict(scores)), len(scores[0])
        if nodes.shape != (rows,) or nodes.is_floating_point() or nodes.dtype == torch.bool:
            raise ValueError(
                f"predict must return one whole number for each of its {rows} rows, but returned "
                f"{nodes.dtype} of shape {tuple(nodes.shape)}"
            )
        if (outside := (nodes < 0) | (nodes > self.taxonomy.root)).any():
            raise ValueError(
                f"predict returned node {int(nodes[outside][0])}, which is out of range: this "
                f"taxonomy's nodes are 0 to {self.taxonomy.root}"
            )
        return nodes.long()

    def _adopt(
        self, candidates: list[Candidates], picks: list[int], leaves: Tensor
    ) -> list[Tensor]:
        chosen = list(zip(candidates, picks, strict=True))
        self.settings = [layer.settings[pick] for layer, pick in chosen]
        scores = [layer.scores[pick] for layer, pick in chosen]
        self.fit(scores, leaves)
        return scores


class Calibrated(Method):
    """A base for rules that read the leaf model's scores as probabilities.

    Attributes:
        row_weights: If set before `fit`, how much each validation row counts.
    """

    temperature: float = 1.0
    row_weights: Tensor | None = None

    def fit(self, scores: list[Tensor], leaves: Tensor) -> None:
        self.temperature = fit_temperature(self.logits(scores), leaves, self.row_weights)

    def probabilities(self, scores: list[Tensor]) -> Tensor:
        """P(node) as float64 (rows, n_nodes)."""
        return self.node_probabilities(scores).of(torch.arange(self.taxonomy.n_nodes))

    def node_probabilities(self, scores: list[Tensor]) -> NodeProbabilities:
        """The same for a rule that needs only some nodes, whose time then follows their number."""
        return NodeProbabilities(self.taxonomy, self.logits(scores), self.temperature)


class ClassWeighting(Method):
    """A base for methods that always predict a leaf and aim at the worst class's risk."""

    selects_by = "worst_class_risk"
    uses_alpha = False
