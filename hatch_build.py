"""Notes the commit in every wheel and source archive, for the reports that they go on to write."""

import runpy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class NoteCommit(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch, root = TemporaryDirectory(), Path(self.root)
        source = runpy.run_path(str(root / "benchmarks/report/commit.py"))
        if version != "editable" and (commit := source["commit"](root)):
            note = Path(self.scratch.name, "commit.txt")
            note.write_text(commit, encoding="utf-8")
            build_data["force_include"][str(note)] = source["NOTE"]

    def finalize(self, *_: Any) -> None:
        self.scratch.cleanup()
