"""The tree that goes with saved scores, from a table of paths or a list of edges."""

from pathlib import Path

from benchmarks.data.files import reading
from benchmarks.data.own.names import label_columns, refuse_lookalikes
from benchmarks.data.own.sheet import FAULTS, composed, read_sheet, records
from lam.taxonomy import Taxonomy


def read_tree(path: Path) -> Taxonomy:
    """Under a header, one path a row from coarse to fine. Row i is leaf i."""
    with reading(path, *FAULTS):
        sheet = read_sheet(path, ragged=True)
        labels = label_columns(sheet, range(len(sheet.header)))
        # Each row is a leaf anyway, but two spellings of a parent would quietly make two nodes.
        refuse_lookalikes(labels.names[:, :-1], labels.codes, sheet.rows, "name")
        return Taxonomy.from_paths(labels.paths[code] for code in labels.codes)


def read_edges(path: Path) -> Taxonomy:
    """Lines of `parent,child`, with or without a header."""
    with reading(path, *FAULTS):
        pairs = []
        for row, record in enumerate(records(path), 1):
            names = [composed(name).strip() for name in record]
            if any(names[2:]) or sum(map(bool, names)) == 1:
                raise ValueError(f"row {row} is not a parent and a child, but {names[:5]}")
            if any(names):
                pairs.append((names[0], names[1]))
        if pairs[1:] and {*pairs[0]}.isdisjoint(name for pair in pairs[1:] for name in pair):
            del pairs[0]  # A header, since it is no part of the tree.
        return Taxonomy.from_edges(pairs)
