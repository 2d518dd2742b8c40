"""Installs this checkout in a new environment, from a wheel and from its git URL, and runs the
smoke profile from each.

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
    command = ["lam", "reproduce", "--profile", "smoke"]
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
    assert drawn == {*provenance["experiments"], "risk-coverage"}, drawn
    print(f"The copy from the {root.name} drew {len(drawn)} figures.")


with tempfile.TemporaryDirectory() as temporary:
    subprocess.run([*PIP, "wheel", "--no-deps", "-w", temporary, CHECKOUT], check=True)
    check(*Path(temporary).glob("*.whl"), Path(temporary, "wheel"))
    if (CHECKOUT / ".git").exists():
        check(f"git+{CHECKOUT.as_uri()}", Path(temporary, "repository"))
