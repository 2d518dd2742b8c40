"""Saved scores come out in the tree's order, or their fault is named."""

import json

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from benchmarks import data

TREE = "kind,name\nfrog,toad\nbird,owl\nfish,\nbird,wren\n"
EDGES = "animal,frog\nfrog,toad\nanimal,bird\nbird,owl\n\nanimal,fish\nbird,wren\n"
LEAVES = (("frog", "toad"), ("bird", "owl"), ("fish",), ("bird", "wren"))
NAMES = np.array(["toad", "owl", "fish", "wren"])
ORDER = np.array([2, 0, 3, 1])
LABELS = np.arange(200) % 4
LOGITS = (np.random.default_rng(0).normal(size=(200, 4)) + 3 * np.eye(4)[LABELS]).astype("f4")
PROBS = torch.tensor(LOGITS).softmax(1).numpy()


def arrays(scores=LOGITS, labels=LABELS, key="logits", **others):
    parts = {f"val_{key}": scores[:120], f"test_{key}": scores[120:]}
    return parts | {"val_labels": labels[:120], "test_labels": labels[120:]} | others


def changed(array, index, value):
    array = array.copy()
    array[index] = value
    return array


@pytest.fixture
def load(tmp_path, load_own):
    def load(content, tree=TREE, edges=False, name="net.npz"):
        (tmp_path / "tree.csv").write_text(tree)
        if content:
            np.savez(tmp_path / name, **content)
        return load_own(data.OwnScores(tmp_path / name, tmp_path / "tree.csv", edges))

    return load


REORDERED = LOGITS[:, ORDER], ORDER.argsort()[LABELS]
SAME = {
    "plain": (arrays(),),
    "edges": (arrays(), EDGES, True),
    "edges with a header": (arrays(), "parent,child\n" + EDGES, True),
    "tabs, a title and a short row": (
        arrays(),
        "Tree\n" + TREE.replace("h,", "h").replace(",", "\t"),
    ),
    "R's tree": (arrays(), '"","k","n"\n1,frog,toad\n2,bird,owl\n3,fish,NA\n4,bird,wren\n'),
    "probabilities": (arrays(PROBS, key="probs"),),
    "columns by name": (arrays(*REORDERED, classes=NAMES[ORDER]),),
    "columns by number": (arrays(*REORDERED, classes=ORDER),),
    "columns by path": (arrays(*REORDERED, classes=["/".join(LEAVES[i]) for i in ORDER]),),
    "labels by name": (arrays(LOGITS[:, ORDER], NAMES[LABELS], classes=NAMES[ORDER].astype("S")),),
    "other types": (arrays(np.asfortranarray(LOGITS, "f8"), LABELS[:, None] * 1.0),),
}


@pytest.mark.parametrize("given", SAME.values(), ids=SAME)
def test_every_way_to_save_them_gives_the_same_scores(load, given):
    dataset = load(*given)
    assert (dataset.name, dataset.kind, len(dataset.train)) == ("net", "scores", 0)
    assert dataset.taxonomy.paths[:4] == LEAVES
    assert [*dataset.validation.labels, *dataset.test.labels] == LABELS.tolist()
    assert dataset.test.ids.tolist() == list(range(80))
    assert dataset.test.inputs.dtype == torch.float32
    assert np.allclose(dataset.test.inputs.softmax(1), PROBS[120:], atol=1e-6)


def test_safetensors_in_bfloat16_with_classes_in_the_metadata(load, tmp_path):
    tensors = {key: torch.tensor(each).contiguous() for key, each in arrays(*REORDERED).items()}
    tensors["test_logits"] = tensors["test_logits"].bfloat16()
    save_file(tensors, tmp_path / "n.safetensors", {"classes": json.dumps(NAMES[ORDER].tolist())})
    test = load(None, name="n.safetensors").test
    assert test.inputs.equal(torch.tensor(LOGITS[120:]).bfloat16().float())


def test_groups_and_masked_classes(load):
    groups = {"val_groups": np.arange(120) // 10, "test_groups": np.repeat(["b", "a"], 40)}
    dataset = load(arrays(changed(LOGITS, (120, 1), -np.inf), **groups))
    assert dataset.grouped
    assert dataset.test.groups.tolist() == [1] * 40 + [0] * 40
    assert dataset.test.inputs[0, 1] == -np.inf


REFUSED = {
    "NaN": ("row 3 of test_logits holds NaN", arrays(changed(LOGITS, 123, np.nan))),
    "infinity": ("row 2 of val_logits holds inf", arrays(changed(LOGITS, (2, 0), np.inf))),
    "all masked": ("row 2 of val_logits has no finite", arrays(changed(LOGITS, 2, -np.inf))),
    "width": ("3 columns, but the tree has 4 leaves", arrays(LOGITS[:, :3])),
    "label 4": (r"val_labels\[3\] is 4, out of the range 0 to 3", arrays(labels=LABELS + 1)),
    "label -1": (r"test_labels\[1\] is -1", arrays(labels=changed(LABELS, 121, -1))),
    "few labels": (r"test_labels has the shape \(79,\)", arrays(labels=LABELS[:-1])),
    "logits as probs": ("row 0 of val_probs", arrays(key="probs")),
    "sigmoids": ("does not sum to 1", arrays(1 / (1 + np.exp(-LOGITS)), key="probs")),
    "probs as logits": ("holds probabilities, not logits", arrays(PROBS)),
    "key": ("no val_logits or val_probs, only val_scores", arrays(key="scores")),
    "pickle": ("classes cannot be read.*No pickle", arrays(classes=NAMES.astype(object))),
    "unknown class": ("'newt', which is no leaf", arrays(classes=changed(NAMES, 0, "newt"))),
    "class twice": ("'bird/owl' twice", arrays(classes=changed(NAMES, 0, "owl"))),
    "labels of leaves": ("number the tree's leaves", arrays(LOGITS[:, ORDER], classes=ORDER)),
    "columns in another order": ("val_labels.*chance.*`classes`", arrays(LOGITS[:, ORDER])),
    "shuffled test labels": ("test_labels.*chance", arrays(test_labels=np.sort(LABELS[120:]))),
    "two columns swapped": ("scores the rows labelled.*`classes`", arrays(LOGITS[:, [1, 0, 2, 3]])),
    "no test": ("same scores", arrays(test_logits=LOGITS[:120], test_labels=LABELS[:120])),
    "half the groups": ("no test_groups", arrays(val_groups=LABELS[:120])),
    "two spellings": ("differ only in case", arrays(), TREE.replace("bird,w", "Bird,w")),
    "leaf twice": ("appears twice", arrays(), TREE + "bird,owl\n"),
    "fine to coarse": ("coarse to fine", arrays(), "a,b\ntoad,frog\nowl,bird\nwren,bird\n"),
    "cycle": ("cycle", arrays(), EDGES + "x,y\ny,x\n", True),
    "two parents": ("'owl'.*parents", arrays(), EDGES + "frog,owl\n", True),
    "no edge": ("row 8 is not a parent and a child", arrays(), EDGES + "a,b,c\n", True),
}


@pytest.mark.parametrize("case", REFUSED.values(), ids=REFUSED)
def test_a_fault_is_named_with_its_file(load, case):
    with pytest.raises(data.DataError, match=rf"(net\.npz|tree\.csv): .*{case[0]}"):
        load(*case[1:])


@pytest.mark.parametrize("name", ["net.npz", "net.pt", "net.safetensors"])
def test_a_file_of_another_kind_is_refused(load, tmp_path, name):
    (tmp_path / name).write_bytes(b"<html>Not found</html>")
    with pytest.raises(data.DataError, match=name):
        load(None, name=name)


def test_a_model_that_knows_it_is_guessing_is_ranked(load):
    guesses = np.random.default_rng(0).normal(0, 0.1, (200, 4))
    assert "columns are taken as toad, owl, fish" in load(arrays(guesses)).note


def test_a_tree_in_another_order_is_told_by_where_errors_fall(load):
    random, labels = np.random.default_rng(0), np.arange(2000) % 20
    logits = random.normal(size=(2000, 20)) + 4 * np.eye(20)[labels]
    confused = logits + 3.5 * np.eye(20)[labels ^ 1]
    rows = [f"g{leaf // 2},s{leaf}\n" for leaf in range(20)]
    right, wrong = ("kind,name\n" + "".join(each) for each in (rows, rows[::2] + rows[1::2]))
    assert "errors fall on a sibling" in load(arrays(confused, labels), right).note
    with pytest.raises(data.DataError, match=r"another order.*`classes`"):
        load(arrays(confused, labels), wrong)
    named = arrays(confused, labels, classes=np.arange(20))
    assert "sibling" not in load(named, wrong).note
    assert "sibling" in load(arrays(logits - 2 * np.eye(20)[labels], labels), wrong).note
