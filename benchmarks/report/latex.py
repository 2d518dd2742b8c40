"""ranking.tex: the rankings as LaTeX tables that need no package."""

import re
import unicodedata
from pathlib import Path

from benchmarks.report.rankings import Ranking
from benchmarks.report.text import Estimate

_HEAD = r"""% Written by lam-bench. Compile this file alone, or \input it in a paper.
\expandafter\ifx\csname @nodocument\endcsname\relax\def\lamend{}\else
\documentclass{article}\usepackage[margin=2cm]{geometry}\def\lamend{\end{document}}\begin{document}
\fi
"""
_LEFT_OUT = ("Hierarchical F1", "Worst-class risk", "Training (s)", "Candidates")
_SPECIAL = {char: f"\\{char}" for char in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r'\texttt{"}',
    "`": r"\texttt{\char18}",
    "−": "$-$",
    "α": r"$\alpha$",
    "λ": r"$\lambda$",
}
_ACCENTS = "\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327"  # Those that LaTeX's own fonts have.


def write_latex(boards: list[Ranking], path: Path) -> None:
    path.write_text("\n".join([_HEAD, *map(_table, boards), "\\lamend\n"]), encoding="utf-8")


def escape(text: str) -> str:
    """A character that pdfLaTeX cannot set is given by its code, as in [U+9CE5]."""
    escaped = "".join(_character(char) for char in " ".join(text.split()))
    return re.sub("-(?=-)", "-{}", escaped)  # Or hyphens would join into a dash.


def _character(char: str) -> str:
    apart = unicodedata.normalize("NFD", char)
    is_accented = "\xc0" <= char <= "\u017f" and apart[0].isascii() and apart[1] in _ACCENTS
    if char in _SPECIAL:
        return _SPECIAL[char]
    return char if " " <= char <= "~" or is_accented or char in "ßæøÆØ" else f"[U+{ord(char):04X}]"


def _table(board: Ranking) -> str:
    table, data = board.table(), board.data
    shown = [at for at, name in enumerate(table.header) if name not in _LEFT_OUT]
    lines = [
        " & ".join(_cell(row[at], table.header[at].startswith("Cost")) for at in shown) + r" \\"
        for row in (table.header, *table.rows)
    ]
    alphas = ", ".join(
        map(str, board.section.report.provenance["profile"]["alphas"]["leaderboard"])
    )
    caption = (
        f"{data.full_title} ({data.model}): test values, averaged over α = {alphas}, with 95% "
        "intervals. Bold: the data cannot tell it from the best."
    )
    return "\n".join(
        [
            r"\begin{table*}[htp]\centering\footnotesize",
            rf"\caption{{{escape(caption)}}}\smallskip",
            rf"\begin{{tabular}}{{ll*{{{len(shown) - 2}}}{{r}}}}\hline",
            rf"{lines[0]}\hline",
            *lines[1:],
            r"\hline\end{tabular}",
            "\\end{table*}\n",
        ]
    )


def _cell(cell: str, with_interval: bool) -> str:
    if not isinstance(cell, Estimate) or cell.mean == "n/a":
        return escape(cell)
    mean = rf"$\mathbf{{{cell.mean}}}$" if cell.is_best else f"${cell.mean}$"
    return rf"{mean} {{\tiny ${cell.interval}$}}" if with_interval and cell.interval else mean
