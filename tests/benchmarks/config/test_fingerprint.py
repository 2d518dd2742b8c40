import pytest

from benchmarks.config import fingerprint as module


@pytest.fixture
def fingerprint_with(tmp_path, monkeypatch):
    """The fingerprint of baselines/mine.py, among the given files."""
    monkeypatch.setattr(module, "ROOT", tmp_path)
    monkeypatch.setattr("benchmarks.errors.ROOT", tmp_path)
    (tmp_path / "baselines").mkdir()

    def compute(**files):
        for name, text in files.items():
            (tmp_path / "baselines" / f"{name}.py").write_text(text)
        module.fingerprint.cache_clear()
        module._parse.cache_clear()
        return module.fingerprint(tmp_path / "baselines" / "mine.py")

    return compute


@pytest.mark.parametrize(
    "line",
    [
        "from baselines.helper import X",
        "import baselines.helper",
        "from .helper import X",
        "from . import helper",
        "def late():\n    from baselines import helper",
    ],
)
def test_it_follows_imports_and_nothing_else(fingerprint_with, line):
    first = fingerprint_with(mine=line, helper="X = 1", other="Y = 1")
    assert fingerprint_with(other="Y = 2") == first
    assert fingerprint_with(helper="X  =  1  # Only a comment.") == first
    assert fingerprint_with(helper='"""A docstring."""\nX = 1') == first
    assert fingerprint_with(helper="X = 2") != first
