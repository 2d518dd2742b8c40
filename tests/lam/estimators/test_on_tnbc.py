import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from benchmarks.cli.app import app
from benchmarks.data import Source, is_present, load
from lam import LAMClassifier


@pytest.mark.real_data
def test_the_estimator_s_defaults_are_within_15_percent_of_the_harness(tmp_path):
    if not is_present("tnbc", folder := Path(os.environ["LAM_DATA_DIR"])):
        pytest.skip("needs tnbc")
    command = ["run", "--method", "lam", "--dataset", "tnbc", "--alpha", "0.1", "--jobs", "1"]
    folders = ["--cache-dir", str(tmp_path / "cache"), "--out", str(tmp_path / "out")]
    assert CliRunner().invoke(app, command + folders).exit_code == 0
    results = pd.read_csv(tmp_path / "out" / "results.csv")
    harness = results.query("metric == 'cost' and split == 'test'").value.to_numpy()

    data = load(Source("tnbc", folder, tmp_path / "cache"))
    train, test = (
        (split.inputs.numpy(), [data.taxonomy.paths[leaf] for leaf in split.labels.tolist()])
        for split in (data.train, data.test)
    )
    costs = [-LAMClassifier(0.1, random_state=seed).fit(*train).score(*test) for seed in range(3)]
    print(f"Test cost by seed: estimator {np.round(costs, 4)}, harness {harness.round(4)}")
    assert np.mean(costs) <= 1.15 * harness.mean()
