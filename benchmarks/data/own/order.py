"""Stops at saved scores whose columns, labels and leaves are plainly not in one order."""

import numpy as np
import pandas as pd
import torch

from lam.taxonomy import Taxonomy

SAMPLE = 500  # rows over which confidence is averaged
MANY_ERRORS = 200
_ADVICE = "Name the leaf that each column is in `classes`"


def refuse_leaf_numbers(top: np.ndarray, labels: np.ndarray, leaves: np.ndarray) -> None:
    """`top` is each row's best leaf, and `leaves` the leaf that each column is."""
    if _does_better(leaves[top], top, labels):
        raise ValueError(
            "its labels seem to number the tree's leaves; with `classes`, a label is the number "
            "of its column, or the name of its leaf"
        )


def refuse_chance(logits: np.ndarray, top: np.ndarray, labels: np.ndarray, split: str) -> None:
    """Stop if a confident model does no better than if its labels had been shuffled."""
    count, width = logits.shape
    chance = np.bincount(top, minlength=width) @ np.bincount(labels, minlength=width) / count**2
    accuracy = (top == labels).mean()
    if accuracy > chance + 3 * np.sqrt(chance * (1 - chance) / count):
        return
    sample = logits[:: count // SAMPLE + 1]
    confidence = np.mean([torch.tensor(row).softmax(0).max().item() for row in sample])
    if confidence - accuracy > max(0.25, 2 / np.sqrt(count)):
        raise ValueError(
            f"{split}_labels match the top score in {accuracy:.1%} of rows, where chance gives "
            f"{chance:.1%}, yet the model is {confidence:.0%} sure: the labels or the columns are "
            f"in another order. {_ADVICE}, and keep each label with its row"
        )


def refuse_swaps(tops: list[np.ndarray], labels: list[np.ndarray], taxonomy: Taxonomy) -> None:
    """Stop if classes that trade places in the validation rows do so in the test rows too."""
    pairs = pd.DataFrame({"top": tops[0], "label": labels[0]}).value_counts().reset_index()
    pairs = pairs[~pairs["top"].duplicated() & ~pairs["label"].duplicated()]
    same, meant = np.arange(taxonomy.n_leaves), np.arange(taxonomy.n_leaves)
    meant[pairs["top"]] = pairs["label"]
    # A class that is merely mistaken for another leaves that one's column in its place.
    meant = np.where(meant[meant] == meant, same, meant)
    if _does_better(meant[tops[1]], tops[1], labels[1]):
        leaf = next(each for each in pairs["top"] if meant[each] != each)
        given, found = (taxonomy.paths[each][-1] for each in (leaf, meant[leaf]))
        raise ValueError(
            f"the column of {given!r} scores the rows labelled {found!r}: the labels or the "
            f"columns are in another order. {_ADVICE}"
        )


def check_tree_order(top: np.ndarray, labels: np.ndarray, taxonomy: Taxonomy) -> str:
    """A remark on whether column i is leaf i, to judge by how often errors fall on a sibling."""
    first = ", ".join(path[-1] for path in taxonomy.paths[: min(3, taxonomy.n_leaves)])
    remark = f"With no `classes`, the first columns are taken as {first}."
    top, labels = top[top != labels], labels[top != labels]
    if len(top) < MANY_ERRORS or taxonomy.depth < 2:
        return remark
    random = np.random.default_rng(0)
    errors = np.stack([top, labels])
    shuffles = [np.stack([random.permutation(top), labels]) for _ in range(20)]
    shuffles = [each[:, each[0] != each[1]] for each in shuffles]
    parents = taxonomy.labels_at(1, np.arange(taxonomy.n_leaves)).numpy()
    found, chance = (np.equal(*parents[each]).mean() for each in (errors, np.hstack(shuffles)))
    rates = f"{found:.0%} of errors fall on a sibling, against {chance:.0%} by chance"
    is_chance = chance * len(top) >= 10 and found < chance + 3 * np.sqrt(chance / len(top))
    # Errors that favour no pairs of classes say nothing of any tree.
    if is_chance and chance < 0.5 and _repeats(errors) > 2 * _repeats(shuffles[0]) + MANY_ERRORS:
        raise ValueError(
            f"only {rates}, so the tree seems to list its leaves in another order than the "
            f"columns, which are taken as {first} and so on. {_ADVICE}"
        )
    return f"{remark[:-1]}; {rates}."


def _repeats(pairs: np.ndarray) -> int:
    """How often two errors confuse the same two classes."""
    counts = np.unique(np.sort(pairs, axis=0), axis=1, return_counts=True)[1]
    return int(counts @ (counts - 1))


def _does_better(guesses: np.ndarray, top: np.ndarray, labels: np.ndarray) -> bool:
    differ = guesses != top
    gained, lost = ((each == labels)[differ].sum() for each in (guesses, top))
    return gained - lost > 4 * np.sqrt(gained + lost)
