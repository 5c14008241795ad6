import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data; NAMESAKE_TEST_DATA names it or its parent."""
    setting = os.environ.get("NAMESAKE_TEST_DATA")
    if not setting:
        pytest.skip("NAMESAKE_TEST_DATA does not name a folder with the public data")
    folder = Path(setting).resolve()
    return folder / "data" if (folder / "data").is_dir() else folder
