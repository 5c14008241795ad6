import os
from pathlib import Path

import pytest
from hypothesis import settings

from namesake.errors import NamesakeError

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("seeded")
if "PYTEST_XDIST_WORKER" in os.environ:  # each worker has one core
    os.environ["OMP_NUM_THREADS"] = "1"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"real_data", "finished"} & set(item.fixturenames):
            item.add_marker("long")


@pytest.fixture(scope="session")
def parser():
    from namesake.studies.conjnli.creation.text import load_parser

    try:
        return load_parser("en_core_web_sm")
    except NamesakeError:
        pytest.skip("en_core_web_sm is not installed; `make parser` installs it")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data; NAMESAKE_TEST_DATA names it or its parent."""
    setting = os.environ.get("NAMESAKE_TEST_DATA")
    if not setting:
        pytest.skip("NAMESAKE_TEST_DATA does not name a folder with the public data")
    folder = Path(setting).resolve()
    return folder / "data" if (folder / "data").is_dir() else folder


@pytest.fixture
def mixing(monkeypatch):
    """Mixed precision on any processor, and in a tiny model's narrow layers."""
    monkeypatch.setattr("namesake.models.local.passes.products.has_bfloat16", lambda device: True)
    monkeypatch.setattr("namesake.models.local.passes.products._NARROW", 8)
