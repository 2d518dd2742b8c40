import os
import subprocess
import sys
from contextlib import nullcontext

import pytest
import torch
from fake_cuda import fake_cuda

os.environ["LAM_NO_DOWNLOAD"] = "1"


def pytest_runtest_setup(item):
    marker = item.get_closest_marker("cuda")
    if marker and marker.kwargs.get("real") and not torch.cuda.is_available():
        pytest.skip("needs a real GPU")
    if item.get_closest_marker("real_data") and not os.environ.get("LAM_DATA_DIR"):
        pytest.skip("needs the real data sets under LAM_DATA_DIR")


@pytest.fixture(autouse=True)
def _gpu(request):
    is_faked = request.node.get_closest_marker("cuda") and not torch.cuda.is_available()
    with fake_cuda() if is_faked else nullcontext():
        yield


@pytest.fixture(scope="session")
def smoke_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("smoke-cache")


@pytest.fixture(scope="session")
def smoke_report(tmp_path_factory, smoke_cache):
    """The folder of a finished smoke report, made by the command as a user runs it."""
    out = tmp_path_factory.mktemp("smoke") / "report {a} b"
    command = [sys.executable, "-m", "benchmarks.cli", "reproduce", "--profile", "smoke"]
    subprocess.run([*command, "--out", out, "--cache-dir", smoke_cache], check=True)
    return out
