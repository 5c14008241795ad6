import os

import project
import pytest


@pytest.fixture
def checkout(tmp_path):
    """A folder to run in, the arguments that choose the config, and the run's name."""
    scale = os.environ.get("NAMESAKE_CLUSTER_TESTS")
    if not scale:
        pytest.skip("needs conda or SLURM; run `make test-cluster`")
    assert scale in ("demo", "tiny")
    folder = project.copy_checkout(tmp_path / "checkout")
    if scale == "demo":
        return folder, [], scale
    project.write_tiny_inputs(folder)
    return folder, project.write_tiny_config(folder, training={"epochs": 1}), scale
