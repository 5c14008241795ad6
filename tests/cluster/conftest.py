import os

import project
import pytest


@pytest.fixture(scope="session")
def scale():
    scale = os.environ.get("NAMESAKE_CLUSTER_TESTS")
    if not scale:
        pytest.skip("needs conda or SLURM; run `make test-cluster`")
    assert scale in ("demo", "tiny")
    return scale


@pytest.fixture
def checkout(scale, tmp_path):
    """A folder to run in, the arguments that choose the config, and the run's name."""
    folder = project.copy_checkout(tmp_path / "checkout")
    if scale == "demo":
        return folder, [], scale
    project.write_tiny_inputs(folder)
    return folder, project.write_tiny_config(folder, training={"epochs": 1}), scale
