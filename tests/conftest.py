import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

from namesake.collector import uncollected
from namesake.errors import NamesakeError

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("seeded")
if "PYTEST_XDIST_WORKER" in os.environ:  # each worker has one core
    os.environ["OMP_NUM_THREADS"] = "1"


# The modules that take longest go first, so that no worker is left alone with one at the end.
# Those on one line share a finished run, and so go to the same worker.
LONGEST = [
    ("tests/upgrade/test_results.py", "tests/upgrade/test_upgrade.py"),
    ("tests/first_names/workflow/",),
    ("tests/audit_study/test_workflow.py",),
    ("tests/training/",),
    ("tests/upgrade/",),
    ("tests/served/test_faults.py",),
]


def place_in_queue(nodeid):
    return next((i for i, paths in enumerate(LONGEST) if nodeid.startswith(paths)), len(LONGEST))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    from xdist.scheduler import LoadFileScheduling

    class SharingRuns(LoadFileScheduling):
        def _split_scope(self, nodeid):
            place = place_in_queue(nodeid)
            return LONGEST[place][0] if place < len(LONGEST) else super()._split_scope(nodeid)

    return SharingRuns(config, log)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The libraries make a million objects, which the collector would search again and again."""
    with uncollected():
        collected = yield
        gc.freeze()
    return collected


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: place_in_queue(item.nodeid))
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
