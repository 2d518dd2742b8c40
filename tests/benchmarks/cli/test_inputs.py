"""`lam run` on what users bring: scores, a table in folds, and pairings."""

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("undrawn")

TREE = "kind,name\nbird,owl\nbird,wren\nfrog,tree\nfrog,pond\n"
RULE = """
import lam
class Vandal(lam.Method):
    name = "vandal"
    def predict(self, scores):
        return scores[0].zero_().argmax(1)
"""


def draw(rows, lead, seed):
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % 4
    return random.normal(size=(rows, 4)) + lead * np.eye(4)[labels], labels


@pytest.fixture
def saved(tmp_path):
    (tmp_path / "tree.csv").write_text(TREE)
    for name, lead in ("weak", 1), ("strong", 3):
        (val, val_labels), (test, test_labels) = draw(200, lead, 0), draw(300, lead, 1)
        arrays = {"val_logits": val, "val_labels": val_labels, "val_groups": np.arange(200) // 20}
        arrays |= {"test_logits": test, "test_labels": test_labels}
        np.savez(tmp_path / f"{name}.npz", **arrays, test_groups=np.arange(300) // 20 + 10)
    return "run", "--scores", "weak.npz", "--tree", "tree.csv", "--jobs", 1


def means(metric):
    rows = pd.read_csv("reports/summary.csv").query(f"split == 'test' and metric == '{metric}'")
    return rows.set_index(["dataset", "method"])["mean"]


def test_saved_scores_rank_side_by_side_and_no_rule_spoils_anothers(lam, saved, tmp_path):
    (tmp_path / "vandal.py").write_text(RULE)
    methods = "--method", "vandal.py", "--method", "standard", "--method", "climbing"
    status, printed = lam(*saved, "--scores", "strong.npz", *methods, "--against", "standard")
    assert status == 0, printed
    accuracy, (scores, labels) = means("accuracy"), draw(300, 3, 1)
    assert accuracy["strong", "standard"] == pytest.approx((scores.argmax(1) == labels).mean())
    assert accuracy["weak", "standard"] < accuracy["strong", "standard"]
    costs, gaps = means("mean_cost"), means("mean_cost_gap_to_reference")
    gap = costs["weak", "climbing"] - costs["weak", "standard"]
    assert gaps["weak", "climbing"] == pytest.approx(gap, abs=1e-6)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--method lam", "lam trains on a loss of its own"),
        ("--method standard --accuracy 0.9", "standard has no knob"),
        ("--method climbing --accuracy 0.95", "at least 19 groups"),
        ("--method climbing --against climing", "Did you mean 'climbing'"),
        ("--edges tree.csv", "either --tree or --edges"),
        ("--scores other/weak.npz", "two data sets are named 'weak'"),
        ("--method hxe+lam", "cannot be paired"),
        ("--trunk resnet18", "--trunk needs --images"),
    ],
)
def test_what_cannot_be_done_is_refused(lam, saved, words, cause):
    status, printed = lam(*saved, *words.split())
    assert status != 0
    assert cause in printed


def test_a_new_rule_is_checked_and_ranked_on_saved_scores(lam, saved):
    for words in (
        ("new", "mine.py", "--rule"),
        ("check", "mine.py"),
        (*saved, "--method", "mine.py"),
    ):
        assert lam(*words)[0] == 0
    assert 0 < means("cost")["weak", "mine"] < 0.2


def test_a_guarantee_is_met_at_a_price(lam, saved):
    found = []
    for words in [], ["--accuracy", 0.8]:
        assert lam(*saved, "--method", "climbing", "--alpha", 0.9, *words)[0] == 0
        found.append(means("accuracy").item())
    assert found[0] < 0.8 < found[1]


def test_folds_test_every_row_once_under_a_pairing(lam):
    features, labels = draw(200, 3, 0)
    table = pd.DataFrame(features, columns=[*"abcd"])
    names = pd.DataFrame([line.split(",") for line in TREE.split()[1:]], columns=["kind", "name"])
    table.join(names.iloc[labels].reset_index(drop=True)).to_csv("t.csv", index=False)
    words = "--table t.csv --labels kind,name --folds 3 --profile smoke --seeds 1 --jobs 1"
    status, printed = lam("run", *words.split(), "--method", "hxe+climbing")
    assert status == 0, printed
    rows = pd.read_csv("reports/predictions.csv").sort_values("id")
    assert list(rows.true_path) == [" > ".join(names.iloc[each]) for each in labels]
    assert (rows.true_path == rows.predicted_path).mean() > 0.7
    assert set(rows.method) == {"hxe+climbing"}
