"""A method that logs each step, and stands still at its third for as long as a test wants."""

import os
import time
from pathlib import Path

import torch

from baselines.group_dro import WorstGroup
from lam.methods.method import ClassWeighting
from lam.methods.objective import CrossEntropy


class Probed(WorstGroup):
    grid = {"ascent": (0.1,)}

    def __init__(self, settings, shares):
        super().__init__(settings, shares)
        self.register_buffer("step", torch.tensor(0))

    def forward(self, scores, target):
        self.step += 1
        folder = Path(os.environ["PROBE_DIR"])
        with (folder / "steps").open("a") as log:
            print(int(self.step), file=log)
        if self.step == 3 and (folder / "hold").exists():
            (folder / f"{os.getpid()}.held").touch()
            while (folder / "hold").exists():
                time.sleep(0.02)
        return super().forward(scores, target)


class Greedy(CrossEntropy):
    def forward(self, scores, target):
        return scores.new_empty(2**58)


class Probe(ClassWeighting):
    name = "probe"
    objective = Probed
