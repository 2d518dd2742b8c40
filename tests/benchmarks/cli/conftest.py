import sys

import pytest

from benchmarks.cli.app import main


@pytest.fixture
def lam(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, and gives its exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LAM_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("LAM_CACHE_DIR", str(tmp_path / "cache"))

    def call(*words):
        monkeypatch.setattr(sys, "argv", ["lam", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        code, printed = stop.value.code, "".join(capsys.readouterr())
        return (1, printed + code) if isinstance(code, str) else (int(code), printed)

    return call


@pytest.fixture
def undrawn(monkeypatch):
    """For tests that read only a report's tables."""
    monkeypatch.setattr("benchmarks.cli.commands.render", lambda folder: {})
