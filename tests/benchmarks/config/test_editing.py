"""An author's loop, each run in a new process: edit, run again, and wait for that method alone."""

import shutil
import subprocess
import sys

from benchmarks.cli.new import write_template

RUN = """
import sys
from pathlib import Path
from benchmarks.experiments import Leaderboard
from benchmarks.config.options import Options
from benchmarks.config.registry import resolve
from benchmarks.cli.setup import perform

board = Leaderboard(list(resolve(["mine.py", "lam"]).values()), ["cifar10"])
changes = "seeds=1", "max_steps=2", "max_rows=100", "alphas.leaderboard=[0.1]"
options = Options(Path("data"), Path("cache"), Path("out"), "smoke", changes, "cpu", 1)
done = perform([board], options)
print(*done.scheduler.computed, sep="\\n")
sys.exit(done.findings[board.id].error or 0)
"""


def python(folder, code):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip().splitlines()


def test_an_edit_to_a_file_or_its_helper_reruns_that_method_alone(tmp_path):
    write_template(file := tmp_path / "mine.py")
    source = file.read_text("utf-8").replace("import lam", "import lam\nfrom helper import SURE")
    file.write_text(source.replace("> 1 - self.alpha", "> SURE"), "utf-8")
    (helper := tmp_path / "helper.py").write_text("SURE = 0.9")
    first = python(tmp_path, RUN)
    own = [unit for unit in first if "MineLoss" in unit or ": mine" in unit]
    assert len(own) == 2
    assert any("features of cnn" in unit for unit in first)

    helper.write_text("SURE = 0.75")
    assert python(tmp_path, RUN) == own
    file.write_text(source, "utf-8")
    assert python(tmp_path, RUN) == own


def test_a_file_dropped_into_baselines_joins_the_leaderboard(tmp_path, request):
    shutil.copytree(request.config.rootpath / "baselines", tmp_path / "baselines")
    write_template(tmp_path / "baselines" / "dropped.py")
    code = """
from pathlib import Path
from benchmarks.checks.method import check_file
from benchmarks.experiments import Leaderboard
check_file(Path("baselines/dropped.py"))
print(*(method.name for method in Leaderboard().methods), sep="\\n")
"""
    verdict, *names = python(tmp_path, code)
    assert verdict == "dropped: ok"
    assert {"dropped", "lam"} < set(names)
