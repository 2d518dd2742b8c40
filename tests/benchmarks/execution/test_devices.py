"""The GPU path. Without a GPU, the tests marked `cuda` run on a fake one."""

import gc
import os
import signal
from contextlib import closing, nullcontext
from types import SimpleNamespace

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from baselines.deep_gambler import Gamble
from baselines.group_dro import WorstGroup
from baselines.label_cvar import BalancedCrossEntropy, LabelCVaR
from benchmarks.cli.setup import new_run
from benchmarks.config.options import Options
from benchmarks.config.profile import Alphas
from benchmarks.config.registry import built_in
from benchmarks.errors import InputError, UnitError
from benchmarks.execution import hardware
from benchmarks.execution.hardware import resolve_device, worker_devices
from benchmarks.execution.pool import Inline, Pool
from benchmarks.execution.worker import execute
from benchmarks.experiments import Leaderboard, select
from benchmarks.models.trunks import Trunk
from lam.methods.layerwise import LAM, Abstention
from lam.methods.objective import CrossEntropy, expand
from lam.training.network import Network
from lam.training.stepper import Stepper


@pytest.fixture
def gpus(monkeypatch):
    def pretend(count):
        monkeypatch.setattr(torch.cuda, "device_count", lambda: count)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: count > 0)
        monkeypatch.setattr(hardware, "_works", lambda device: True)
        monkeypatch.setattr(torch, "get_num_threads", lambda: 16)
        card = SimpleNamespace(total_memory=24 * 2**30)
        monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: card)

    return pretend


def test_cuda_without_a_gpu_is_one_line_before_any_work(start_lam, cache, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    process = start_lam("run", "--profile=smoke", "--device=cuda")
    (line,) = process.communicate()[1].splitlines()
    assert "--device cuda was asked for, but torch finds 0 GPUs" in line
    assert process.returncode == 1
    assert not cache.folder.exists()


@pytest.mark.parametrize("device", ["gpu", "cuda:", "cuda:-1", "cuda:01", "cpu:0", "cuda:2"])
def test_a_device_that_is_not_there_is_refused(device, gpus):
    gpus(2)
    with pytest.raises(InputError, match="--device"):
        resolve_device(device)


@pytest.mark.parametrize(
    ("device", "jobs", "workers"),
    [
        ("auto", None, ["cuda:0", "cuda:1"] * 2),
        ("cuda", 1, ["cuda:0"]),
        ("cuda", 3, ["cuda:0", "cuda:1", "cuda:0"]),
        ("cuda:1", None, ["cuda:1"] * 2),
        ("cuda:1", 2, ["cuda:1", "cuda:1"]),
        ("cpu", 3, ["cpu"] * 3),
    ],
)
def test_workers_on_two_gpus(device, jobs, workers, gpus):
    gpus(2)
    assert worker_devices(resolve_device(device), jobs) == workers


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_out_of_memory_names_the_setting_and_frees_the_network(device, sweep, cache):
    def networks():
        gc.collect()
        return sum(type(each) is Network for each in gc.get_objects())

    before = networks()
    with pytest.raises(UnitError) as kept:
        execute(sweep(objective="Greedy"), cache, 60, device)
    assert "out of memory. Use less with --set recipes.tnbc.tune.batch=N" in str(kept.value)
    assert networks() == before


class HostTraffic(TorchDispatchMode):
    """Lists the operations that touch an array on the host. Reading a meta tensor raises anyway."""

    def __init__(self):
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **(kwargs or {}))
        tensors = [each for each in tree_leaves([args, kwargs, result]) if torch.is_tensor(each)]
        if any(each.is_cpu and each.ndim for each in tensors):
            self.operations.append(operation)
        return result


@pytest.fixture
def meta(monkeypatch):
    """Autocast refuses the meta device, even when it is turned off."""
    monkeypatch.setattr(torch, "autocast", lambda *arguments: nullcontext())


def traffic_of_a_step(objective, alpha, trunk="cnn", augmentation="flip"):
    body = Trunk(trunk, augmentation, side=32)
    network = Network([body.width, 10 + objective.extra_outputs], 1, body).to("meta")
    setting = expand(objective.grid)[0] | {"lr": 0.1, "alpha": alpha}
    loss = objective([setting], torch.full([10], 0.1)).to("meta")
    # The fused AdamW has no meta kernel.
    stepper = Stepper(network.train(), loss, "sgd", 0.01, keeps_best=False)
    images = torch.empty(4, 3, 32, 32, dtype=torch.uint8, device="meta")
    target = torch.empty(4, dtype=torch.int64, device="meta")
    stepper.step(images, target, 1.0)  # The first step may copy constants to the device.
    with HostTraffic() as traffic:
        stepper.step(images, target, 1.0)
    return traffic.operations


@pytest.mark.parametrize(
    ("trunk", "augmentation", "alpha"),
    [("vgg16", "shift-flip", 0.2), ("resnet50", "zoom-flip", 0.8)],
)
def test_a_step_of_lam_with_one_alpha_never_waits_on_the_host(trunk, augmentation, alpha, meta):
    assert traffic_of_a_step(Abstention, alpha, trunk, augmentation) == []


@pytest.mark.parametrize(
    "objective", [CrossEntropy, Gamble, BalancedCrossEntropy, LabelCVaR, WorstGroup]
)
def test_nor_does_a_step_of_a_rival(objective, meta):
    assert traffic_of_a_step(objective, 0.2) == []


def test_a_stray_host_array_would_be_seen(meta):
    class Stray(CrossEntropy):
        def forward(self, scores, target):
            return super().forward(scores * torch.ones(10).to(scores.device), target)

    assert traffic_of_a_step(Stray, 0.2)


def measured(experiments, changes, device, folder):
    options = Options(folder, folder, folder, "smoke", changes)
    run = new_run(experiments, options, {}, Inline(device), lambda _: {}, lambda _: None)
    run.measure()
    assert [
        (each.error, each.failures) for each in run.findings.values() if each.error or each.failures
    ] == []
    return run


@pytest.mark.cuda
def test_every_objective_and_kind_of_unit_runs_on_a_gpu(tmp_path):
    alphas = ",".join(f"{name}=[0.2]" for name in Alphas.model_fields)
    small = "seeds=1", "grid_points=1", "max_rows=64", "max_steps=2", "search_rounds=1"
    changes = *small, f"alphas={{{alphas}}}", 'tasks=["birds","tnbc"]'
    experiments = [*select(["fig5", "fig6", "oracle"]), Leaderboard([*built_in().values()])]
    run = measured(experiments, changes, "cuda:0", tmp_path)
    kinds = {type(unit).__name__ for unit in run.scheduler.computed}
    assert kinds == {"Sweep", "Features", "Trial", "MatchedTrial", "SameShare", "Twins"}
    assert torch.cuda.get_device_name(0) in run.scheduler.devices()


@pytest.mark.cuda
def test_a_stray_host_array_fails_on_a_gpu():
    scores = torch.ones(3, 2, device="cuda")
    for stray in (
        lambda: scores * torch.ones(2),
        lambda: scores.gather(1, torch.zeros(3, 1, dtype=torch.long)),
        lambda: torch.ones(3)[scores[:, 0].long()],
        scores.numpy,
    ):
        with pytest.raises((RuntimeError, TypeError), match="device"):
            stray()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_end_to_end_training_learns(device, tmp_path):
    recipe = (
        "recipes.cifar10={frozen=false,augmentation='shift-flip',"
        "warm_up={epochs=6,batch=32,rates=[0.003]},tune={epochs=1,batch=32,rates=[0.0003]}}"
    )
    changes = recipe, "seeds=1", "grid_points=1", "max_rows=640", "alphas.leaderboard=[0.8]"
    run = measured([Leaderboard([LAM], ["cifar10"])], changes, device, tmp_path)
    # Always abstaining costs 0.8, and guessing 0.9.
    assert run.findings["leaderboard"].get("cost").mean < 0.6


@pytest.mark.cuda(real=True)
@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
def test_vgg16_goes_on_from_a_checkpoint_on_a_gpu(optimizer, sweep, cache, probe):
    unit = sweep(trunk="vgg16", optimizer=optimizer)
    probe.hold()
    with closing(Pool(["cuda:0"])) as pool:
        killed = pool.submit(unit, cache, 0)
        os.kill(probe.next_held(), signal.SIGKILL)
        assert killed.exception()
        probe.release()
        pool.submit(unit, cache, 60).result()
    assert probe.steps() == [1, 2, 3, 3, 4, 5]
    assert unit.artifact(cache).notes["device"] == torch.cuda.get_device_name(0)
