import shutil
import subprocess

import pytest

from benchmarks.report.latex import escape

PAPER = r"\documentclass{article}\begin{document}%s \input{ranking} After.\end{document}"


def test_names_stay_text(ranked):
    name = r"\textless{}b\textgreater{}50\% \& \$x\_1\textasciicircum{}2\$ \textbackslash{}input"
    assert rf"{name}\{{a\}} \#é [U+9CE5] &" in (ranked / "ranking.tex").read_text(encoding="utf-8")
    page = (ranked / "index.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;50% &amp; $x_1^2$" in page
    assert "&lt;i&gt;Odd." in page


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("name", ["ranking", "paper"])
def test_it_compiles_alone_and_in_a_paper_with_any_character(ranked, tmp_path, name):
    shutil.copy(ranked / "ranking.tex", tmp_path)
    everything = escape(" ".join(map(chr, range(0x400))))
    (tmp_path / "paper.tex").write_text(PAPER % everything, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", name]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert (tmp_path / f"{name}.pdf").exists()
