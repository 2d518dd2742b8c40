"""Installs this checkout in a new environment, from a wheel and from its git URL, and from each
runs part of the smoke profile and ranks saved scores.

The new environment borrows this one's libraries, to save installing torch again. The run has no
git on its path, and its folder has spaces and braces in its name and a `benchmarks/` of its own.
"""

import json
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

import numpy as np

CHECKOUT = Path(__file__).resolve().parent.parent
PIP = [sys.executable, "-m", "pip", "-q"]


def check(package, root):
    venv.create(root / "env", symlinks=True)
    install = [*PIP, "--python", root / "env/bin/python", "install", "--no-deps", package]
    subprocess.run(install, check=True)
    (libraries,) = root.glob("env/lib/*/site-packages")
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    work = root / "my {own} work"
    (work / "benchmarks").mkdir(parents=True)
    (work / "benchmarks" / "__init__.py").write_text("raise SystemExit('the wrong benchmarks')")
    environment = {"PATH": str(root / "env/bin"), "HOME": str(work), "LAM_NO_DOWNLOAD": "1"}
    command = [
        "lam",
        "reproduce",
        "--profile",
        "smoke",
        "--jobs",
        "1",
        "--only",
        "fig1",
        "--only",
        "fig5",
    ]
    subprocess.run(command, cwd=work, env=environment, check=True)

    report = work / "reports"
    provenance = json.loads((report / "provenance.json").read_text(encoding="utf-8"))
    note = libraries / "benchmarks/report/commit.txt"
    if (CHECKOUT / ".git").exists():
        head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=CHECKOUT, text=True)
        assert provenance["commit"] == note.read_text(), "it did not run from the installed copy"
        assert provenance["commit"].startswith(head.strip())
    assert "has no reference run" not in (report / "index.html").read_text(encoding="utf-8")
    drawn = {path.stem for path in (report / "figures").glob("*.png")}
    assert drawn == {"fig1", "fig5"}, drawn

    (work / "tree.csv").write_text("kind,name\nbird,owl\nbird,wren\nfrog,toad\n")
    labels, random = np.arange(60) % 3, np.random.default_rng(0)
    val, test = random.normal(size=(2, 60, 3)) + 2 * np.eye(3)[labels]
    np.savez(
        work / "net.npz", val_logits=val, val_labels=labels, test_logits=test, test_labels=labels
    )
    command = ["lam", "run", "--scores", "net.npz", "--tree", "tree.csv", "--jobs", "1"]
    subprocess.run(command, cwd=work, env=environment, check=True)
    assert "Bayes decoding" in (report / "ranking.tex").read_text(encoding="utf-8")
    print(f"The copy from the {root.name} drew {len(drawn)} figures.")


with tempfile.TemporaryDirectory() as temporary:
    subprocess.run([*PIP, "wheel", "--no-deps", "-w", temporary, CHECKOUT], check=True)
    check(*Path(temporary).glob("*.whl"), Path(temporary, "wheel"))
    if (CHECKOUT / ".git").exists():
        check(f"git+{CHECKOUT.as_uri()}", Path(temporary, "repository"))
