import os

import pytest
import torch

os.environ["LAM_NO_DOWNLOAD"] = "1"


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    if item.get_closest_marker("real_data") and not os.environ.get("LAM_DATA_DIR"):
        pytest.skip("needs the real data sets under LAM_DATA_DIR")
