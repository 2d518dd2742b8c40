"""Installs a wheel of this checkout in a new environment, and runs the smoke profile from it.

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

with tempfile.TemporaryDirectory() as temporary:
    root = Path(temporary)
    pip, checkout = [sys.executable, "-m", "pip", "-q"], Path(__file__).resolve().parent.parent
    subprocess.run([*pip, "wheel", "--no-deps", "-w", root, checkout], check=True)
    venv.create(root / "env", symlinks=True)
    target = ["--python", root / "env/bin/python"]
    subprocess.run([*pip, *target, "install", "--no-deps", *root.glob("*.whl")], check=True)
    (libraries,) = root.glob("env/lib/*/site-packages")
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    work = root / "my {own} work"
    (work / "benchmarks").mkdir(parents=True)
    (work / "benchmarks" / "__init__.py").write_text("raise SystemExit('the wrong benchmarks')")
    environment = {"PATH": str(root / "env/bin"), "HOME": str(work), "LAM_NO_DOWNLOAD": "1"}
    subprocess.run(
        ["lam", "reproduce", "--profile", "smoke"], cwd=work, env=environment, check=True
    )

    report = work / "reports"
    provenance = json.loads((report / "provenance.json").read_text(encoding="utf-8"))
    assert provenance["commit"] is None, "it ran from the checkout, not from the wheel"
    drawn = {path.stem for path in (report / "figures").glob("*.png")}
    assert drawn == set(provenance["experiments"]), drawn
    print(f"The wheel drew {len(drawn)} figures.")
