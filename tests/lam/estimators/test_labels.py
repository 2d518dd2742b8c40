import numpy as np
import pandas as pd
import pytest
import torch

from lam.estimators.labels import MissingName, check_order, read_labels

RAGGED = [("b", "x"), ("c",), ("a", "x"), ("c",)]
MIXED = [("b", "x"), ("c", None), ("a", "x"), ("c", "")]
FORMS = {
    "tuples": RAGGED,
    "lists": list(map(list, RAGGED)),
    "series": pd.Series(RAGGED, index=[9, 9, 3, 1]),
    "text": np.array([(*path, "")[:2] for path in RAGGED]),
    "objects": np.array(MIXED, dtype=object),
    "nan": [(*path, np.nan)[:2] for path in RAGGED],
    "frame": pd.DataFrame(MIXED, columns=["same", "same"], index=[9, 9, 3, 1]),
    "strings": pd.DataFrame(MIXED, dtype="string"),
    "bytes": np.array([(*path, "")[:2] for path in RAGGED], dtype="S"),
    "arrays": list(map(np.array, RAGGED)),
    "categories": pd.DataFrame(MIXED, dtype="category"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_ragged_labels_reads_the_same(form):
    labels = read_labels(FORMS[form])
    assert labels.paths == [("a", "x"), ("b", "x"), ("c",)]
    assert labels.codes.tolist() == [1, 2, 0, 2]
    assert labels.names.tolist() == [["a", "x"], ["b", "x"], ["c", ""]]
    assert not labels.is_flat


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pd.Categorical, torch.tensor])
def test_flat_labels_keep_their_type(form):
    labels = read_labels(form([3, 0, 3]))
    assert labels.is_flat
    assert labels.names[labels.codes, 0].tolist() == [3, 0, 3]


def test_names_that_look_like_something_else_stay_as_they_are():
    assert read_labels(["NA", "007", "7", "nan"]).paths == [("007",), ("7",), ("NA",), ("nan",)]


def test_integers_that_padding_made_floats_are_the_same_labels():
    frame = pd.DataFrame({"coarse": [2**60 + 1, 0], "fine": [7, np.nan]})
    assert read_labels(frame).paths == [("0",), (str(2**60 + 1), "7")]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "a label for each row"),
        ([], "a label for each row"),
        (["a", None], "row 1 of y is missing a name"),
        ([("a", "x"), ("", "x")], "row 1 of y is missing a name"),
        ([("a", None, "p")], "row 0 of y is missing a name"),
        ([(), ()], "row 0 of y is missing a name"),
        ([("a", "x"), "c"], "mixes paths with bare names"),
        (np.zeros((2, 2, 2)), r"got shape \(2, 2, 2\)"),
    ],
)
def test_bad_labels_are_named(y, message):
    with pytest.raises(ValueError, match=message):
        read_labels(y)


@pytest.mark.parametrize(
    "form",
    [list, lambda rows: [tuple(row) for row in rows], lambda rows: [row.numpy() for row in rows]],
)
def test_tensors_inside_a_list_are_read_by_value(form):
    assert read_labels(form(torch.tensor([[1, 2], [1, 3], [1, 2]]))).codes.tolist() == [0, 1, 0]


@pytest.mark.parametrize("scalar", [int, torch.tensor, np.array])
def test_bare_numbers_sort_as_numbers(scalar):
    assert read_labels(list(map(scalar, [10, 2, 10]))).paths == [("2",), ("10",)]


def test_bytes_are_utf_8_and_other_bytes_stay_distinct():
    labels = read_labels(np.array(["bête".encode(), b"\xe9", b"\xe8"]))
    assert labels.paths == [("\\xe8",), ("\\xe9",), ("bête",)]


def test_only_a_prediction_may_be_the_root():
    y = [("a", "x"), ("", "")]
    assert read_labels(y, allow_root=True).paths == [(), ("a", "x")]
    with pytest.raises(MissingName) as caught:
        read_labels(y)
    assert caught.value.row == 1


@pytest.mark.parametrize("order", [["kind", "genus"], ["family", "kind", "genus"]])
def test_columns_from_fine_to_coarse_are_named(order):
    frame = pd.DataFrame({"family": "f", "genus": list("aaabb"), "kind": list("wxyzw")})
    check_order(read_labels(frame))
    with pytest.raises(ValueError, match="'kind' is finer than column 'genus'"):
        check_order(read_labels(frame[order]))


@pytest.mark.parametrize(
    "y",
    [
        np.eye(2, dtype=int),
        np.eye(4)[:3],
        torch.eye(3),
        pd.get_dummies(list("abc")),
        pd.get_dummies(list("abc")).astype(str),
        pd.get_dummies(list("abcd"), drop_first=True),
    ],
)
def test_one_hot_labels_are_refused(y):
    with pytest.raises(ValueError, match=r"one-hot.*argmax"):
        check_order(read_labels(y))


@pytest.mark.parametrize("y", [[0, 1], [(0, 0), (0, 1), (1, 0)], [(0, 1), (1, 0), (1, 1)]])
def test_a_tree_may_name_its_nodes_0_and_1(y):
    assert check_order(read_labels(y)) is None


def test_a_name_under_several_parents_is_no_sign_of_a_wrong_order():
    assert check_order(read_labels([(a, b) for a in "abc" for b in "xy"])) is None
