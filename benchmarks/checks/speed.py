"""Times every case beside its peer, and sets the ratios beside their targets."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import torch
from torch._dynamo.exc import BackendCompilerFailed

from benchmarks.checks import speed_cases as cases
from benchmarks.execution.hardware import device_name, resolve_device
from lam import Climb, LeastCost

_SHAPES = (128, 10), (4096, 10), (256, 127), (4096, 127), (256, 1258), (1024, 8142)
_GAMES = (4096, 10), (4096, 127)
_LEAVES = [(3000, 10_000)]
_SECONDS = 0.6  # Spent on each pair, unless one round takes longer.


@dataclass(frozen=True)
class Row:
    """With `faster`, the target is a least speed-up at every shape. Otherwise it is the most that
    our time may be, in the peer's, as a geometric mean over the shapes."""

    name: str
    peer: str
    case: Callable[[int, int, str], cases.Pair]
    shapes: Sequence[tuple[int, int]]
    target: float
    faster: bool = False
    worst: float = float("inf")


ROWS = (
    Row("Game, α ≤ ½, compiled", "cvxpy", cases.compiled_solver, _GAMES, 2000, faster=True),
    Row("Game, α ≤ ½, few classes", "cvxpy", cases.solver, _GAMES[:1], 700, faster=True),
    Row("Game, α ≤ ½, many classes", "cvxpy", cases.solver, _GAMES[1:], 1700, faster=True),
    Row("Loss, α ≤ ½", "cross_entropy", partial(cases.loss, 0.3), _SHAPES, 2, worst=4),
    Row("Loss, α = 0.9", "cross_entropy", partial(cases.loss, 0.9), _SHAPES, 4),
    Row("Loss, α per class", "cross_entropy", partial(cases.loss, None), _SHAPES, 8, worst=16),
    Row("CNN step", "cross-entropy", cases.cnn_step, [(128, 10)], 1.05),
    Row(
        "120 CIFAR10 heads",
        "one at a time",
        partial(cases.sweep, 128, 512, 10),
        [(50_000, 10)],
        8,
        True,
    ),
    Row(
        "36 bird heads", "one at a time", partial(cases.sweep, 512, 256, 3), [(3809, 127)], 2, True
    ),
    Row("DARTS, 20 targets", "dense bisection", cases.darts, [(10_000, 1258)], 50, faster=True),
    Row("Fitting Bayes decoding", "softmax", partial(cases.fitting, LeastCost), _LEAVES, 10),
    Row("Fitting climbing", "softmax", partial(cases.fitting, Climb), _LEAVES, 10),
    Row(
        "Predicting by Bayes decoding", "softmax", partial(cases.predicting, LeastCost), _LEAVES, 3
    ),
    Row("Predicting by climbing", "softmax", partial(cases.predicting, Climb), _LEAVES, 3),
    Row("The exact risk-coverage curve", "softmax", cases.curve, _LEAVES, 6),
)
_VGG, _RESNET = partial(cases.epoch, "vgg16", 32, 128), partial(cases.epoch, "resnet50", 224, 64)
GPU_ROWS = (
    Row("An epoch of VGG16", "a plain loop", _VGG, [(50_000, 10)], 2, faster=True),
    Row("An epoch of ResNet-50", "a plain loop", _RESNET, [(3809, 127)], 2, faster=True),
)


def report_speed(device: str, path: Path | None) -> None:
    device = resolve_device(device)
    report: dict[str, Any] = {
        "device": device_name(torch.device(device)),
        "threads": torch.get_num_threads(),
        "torch": torch.__version__,
    }
    print(
        "{device}, {threads} threads, torch {torch}. Medians; shapes are rows × classes.".format(
            **report
        )
    )
    report["rows"] = [_measure(row, device) for row in ROWS + GPU_ROWS * (device != "cpu")]
    command = [sys.executable, "-P", "-m", "benchmarks.cli", "--help"]
    show_help = partial(subprocess.run, command, capture_output=True, check=True)
    (report["help_seconds"],) = _medians([show_help], "cpu")
    print(f"\nlam --help: {report['help_seconds']:.2f} s (target 0.5 s)")
    if path:
        path.write_text(json.dumps(report, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def _measure(row: Row, device: str) -> dict[str, Any]:
    print(f"\n{row.name}, against {row.peer}")
    shapes, ratios = [], []
    for rows, classes in row.shapes:
        torch.manual_seed(0)
        try:
            ours, peer = _medians(row.case(rows, classes, device), device)
        except BackendCompilerFailed:
            print("  not measured: torch.compile failed, as it does without a C++ compiler")
            return {"name": row.name, "peer": row.peer, "shapes": [], "ratio": None, "met": None}
        ratios.append(peer / ours if row.faster else ours / peer)
        shapes.append({"rows": rows, "classes": classes, "seconds": ours, "peer_seconds": peer})
        times = f"{1e3 * ours:10.3f} ms against {1e3 * peer:10.3f} ms"
        print(f"  {f'{rows:,} × {classes:,}':>15}{times}{ratios[-1]:10,.2f}", flush=True)
    ratio = min(ratios) if row.faster else geometric_mean(ratios)
    met = ratio >= row.target if row.faster else ratio <= row.target and max(ratios) <= row.worst
    kind = "times faster" if row.faster else "times the peer's time"
    print(f"  {ratio:,.2f} {kind}; the target of {row.target:,} is {'met' if met else 'missed'}")
    return {"name": row.name, "peer": row.peer, "shapes": shapes, "ratio": ratio, "met": met}


def _medians(functions: Sequence[Callable[[], object]], device: str) -> list[float]:
    """Each function's median time. They take turns, so that a busy spell slows all alike.

    Each has a first call to warm up, which counts only if it alone takes several seconds.
    """

    def once(function: Callable[[], object]) -> float:
        started = time.perf_counter()
        function()
        if device != "cpu":
            torch.cuda.synchronize(device)
        return time.perf_counter() - started

    first = [once(function) for function in functions]
    times = [[seconds] if seconds > 4 else [] for seconds in first]
    quick = [(each, kept) for each, kept in zip(functions, times, strict=True) if not kept]
    deadline, turns = time.perf_counter() + _SECONDS, 0
    while quick and (turns < 3 or time.perf_counter() < deadline):
        for function, kept in quick:
            # A run of calls, as in a training loop, so that each finds its own data in the caches.
            until = time.perf_counter() + _SECONDS / 20
            while len(kept) <= turns or time.perf_counter() < until:
                kept.append(once(function))
        turns += 1
    return [median(each) for each in times]
