import project
import pytest


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A finished run, in a folder whose name needs quoting. Tests leave it as they found it."""
    folder = project.copy_checkout(tmp_path_factory.mktemp("run") / "it's a $copy")
    project.write_tiny_inputs(folder)
    project.run_warm(folder, *project.write_tiny_config(folder))
    return folder
