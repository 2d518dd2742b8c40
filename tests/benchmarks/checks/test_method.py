import pytest
from typer.testing import CliRunner

from benchmarks.checks.method import check_file
from benchmarks.cli.app import app
from benchmarks.errors import InputError

SOURCE = """\
import random
import numpy as np
import torch
import lam

class Loss(lam.Objective):
    grid = {{"power": (1.0, 2.0)}}
    {loss_extra}
    def forward(self, scores, target):
        losses = lam.cross_entropy(scores, target)
        {loss}

class Rule(lam.Method):
    name = "mine"
    objective = Loss
    {extra}
    def fit(self, scores, leaves):
        {fit}
    def predict(self, scores):
        top = scores[0].argmax(1)
        {predict}
"""
SOUND = {"loss": "return losses", "fit": "pass", "predict": "return top"}
SHARED_STATE = "seen = getattr(self, 'seen', 1); self.seen = losses.detach().max()"
PARAMETER = (
    "def __init__(self, *a): super().__init__(*a); self.w = torch.nn.Parameter(torch.ones(1))"
)

BROKEN = [
    ("out of range", {"predict": "return top + self.taxonomy.n_nodes"}),
    ("out of range", {"predict": "return top - 1"}),
    ("one whole number for each", {"predict": "return top.float()"}),
    ("the loss is NaN", {"loss": "return (-losses).sqrt()"}),
    ("'power': 2.0", {"loss": "return losses / (2 - self.setting('power'))"}),
    ("top score leads by 30", {"loss": "return (1 - (-losses).exp()).sqrt() * losses"}),
    ("gradient is NaN", {"loss": "return losses + (losses - losses).sqrt()"}),
    ("no gradient", {"loss": "return losses.detach()"}),
    ("no gradient", {"loss": "return losses.round()"}),
    ("must have the shape", {"loss": "return losses.mean()"}),
    ("must have the shape", {"loss": "return losses.T"}),
    ("must have the shape", {"loss": "pass"}),
    ("other models", {"loss": "return losses / losses.detach().mean()"}),
    ("other models", {"loss": "return losses ** self.settings[0]['power']"}),
    ("other models", {"loss": "return losses.mean(0) * torch.rand_like(losses)"}),
    ("other models", {"loss": f"{SHARED_STATE}; return losses * seen"}),
    ("never trained", {"loss_extra": PARAMETER}),
    ("must be a tuple", {"loss_extra": "grid = {'power': 2.0}"}),
    ("other rows of its batch", {"predict": "return (scores[0] - scores[0].mean(0)).argmax(1)"}),
    ("other rows of its batch", {"predict": "return top.sort().values"}),
    ("loss changes under one seed", {"loss": "return losses * random.random()"}),
    (
        "predictions change under one seed",
        {"predict": "return np.random.randint(2, size=len(top))"},
    ),
    ("loss changes its inputs", {"loss": "scores /= 2; return losses"}),
    ("changes its inputs (the scores)", {"predict": "scores[0] -= 1; return top"}),
    ("changes its inputs (the scores)", {"fit": "scores[0] *= 2"}),
    ("changes its inputs (the labels)", {"fit": "leaves.zero_()"}),
    ("changes its inputs (the taxonomy)", {"fit": "self.taxonomy.parent.zero_()"}),
    ("on a flat or two-class tree, IndexError", {"fit": "self.taxonomy.sizes[2]"}),
    ("on a ragged tree, ValueError", {"fit": "_, _ = self.taxonomy.sizes"}),
    ("on a two-class tree, RuntimeError", {"fit": "scores[0].topk(3)"}),
    ("(mine.py, line 18)", {"fit": "1 / 0"}),
    ("taken by a built-in method", {"extra": "name = 'climbing'"}),
    ("`name` must be some text", {"extra": "name = ''"}),
    ("subclass of lam.Objective", {"extra": "objective = lam.cross_entropy"}),
    ("tuple of numbers", {"loss_extra": "grid = {'power': ('a', 'b')}"}),
    ("the harness sets 'alpha'", {"loss_extra": "grid = {'alpha': (0.25, 0.5)}"}),
    ("set `uses_alpha = True`", {"loss": "return losses * self.setting('alpha')"}),
    ("did you mean `layerwise`", {"loss_extra": "layer_wise = True"}),
    ("write `objective = Loss`", {"extra": "objective = lam.Method.objective"}),
    ("ends in -matched", {"extra": "name = 'mine-matched'"}),
    ("no validation rows", {"fit": "scores[0][leaves == 0].quantile(0.5)"}),
    ("selects_by", {"extra": "uses_alpha = False"}),
    ("`summary` must be one line", {"extra": "summary = 'a\\nb'"}),
    ("must pick its models itself", {"extra": "companions = (Loss,)"}),
    ("even if there is only one", {"extra": "companions = Loss"}),
    ("must be a @classmethod", {"loss_extra": "def outputs(self, taxonomy, layer): return 9"}),
    ("positive whole number", {"loss_extra": "outputs = classmethod(lambda *_: 9.0)"}),
    ("how to read them", {"loss_extra": "outputs = classmethod(lambda *_: 20)"}),
    ("a column for each leaf", {"loss_extra": "logits = classmethod(lambda c, s, t: s[:, 1:])"}),
    ("`logits` are NaN", {"loss_extra": "logits = classmethod(lambda c, s, t: s.log())"}),
    ("the same `name`", {"predict": "return top\nclass Twin(Rule): name = 'mine'"}),
]
UNUSUAL = [
    {},
    {"loss": "return losses.mean(1)"},
    {"loss": "return losses * torch.rand_like(losses)"},
    {"loss": "self.steps = getattr(self, 'steps', 0) + 1; return losses * self.steps"},
    {"fit": "self.noise = torch.randn(1)", "predict": "return (scores[0] * self.noise).argmax(1)"},
    {"predict": "return top.numpy()"},
]


def write(folder, parts):
    file = folder / "mine.py"
    file.write_text(SOURCE.format(**{"extra": "", "loss_extra": ""} | SOUND | parts))
    return file


@pytest.mark.parametrize(("words", "parts"), BROKEN, ids=[words for words, _ in BROKEN])
def test_each_fault_is_named(tmp_path, capsys, words, parts):
    assert not check_file(write(tmp_path, parts))
    assert words in capsys.readouterr().out


@pytest.mark.parametrize("parts", UNUSUAL)
def test_a_sound_method_passes(tmp_path, capsys, parts):
    assert check_file(write(tmp_path, parts))
    assert capsys.readouterr().out == "mine: ok\n"


KNOB = """\
import lam

class Rule(lam.Climb):
    name = "mine"
    def steps(self, scores):
        nodes, breaks = super().steps(scores)
        {}
"""
POOL = """\
import lam

class Rule(lam.Method):
    name = "mine"
    companions = (lam.CrossEntropy,)
    def choose(self, candidates, leaves):
        return [0] * len(candidates)
    def predict(self, scores):
        return (scores[0] + scores[1]).argmax(1)
"""


@pytest.mark.parametrize(
    ("words", "source"),
    [
        ("must rise along each row", KNOB.format("return lam.Steps(nodes, 1 - breaks)")),
        ("must end at the root", KNOB.format("return lam.Steps(nodes[:, :-1], breaks[:, :-1])")),
        (
            "the curve is not its own",
            KNOB.format("return lam.Steps(nodes, breaks)\n    predict = lam.Method.predict"),
        ),
        ("on saved scores, which have no companions, IndexError", POOL),
    ],
)
def test_faults_of_a_knob_or_a_pool_are_named(tmp_path, capsys, words, source):
    (file := tmp_path / "mine.py").write_text(source)
    assert not check_file(file)
    assert words in capsys.readouterr().out


def test_a_built_in_file_does_not_clash_with_itself(request):
    assert check_file(request.config.rootpath / "baselines" / "bayes_decoding.py")


def test_a_file_that_cannot_be_loaded_says_why(tmp_path):
    with pytest.raises(InputError, match="cannot be loaded: SyntaxError"):
        check_file(write(tmp_path, {"fit": "("}))


def test_a_fault_fails_the_command(tmp_path):
    result = CliRunner().invoke(app, ["check", str(write(tmp_path, {"fit": "1 / 0"}))])
    assert (result.exit_code, result.output.splitlines()[0]) == (1, "mine: FAILED")
