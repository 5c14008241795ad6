from functools import cache

import project
import pytest
from tiny_studies import CHEAP_RULES, with_later_steps, write_study


@pytest.fixture(scope="session")
def todays_run(tmp_path_factory):
    """The folder of a study in which today's code has run the steps that have a pin."""

    @cache
    def run(study):
        folder = project.copy_checkout(tmp_path_factory.mktemp(study))
        words = write_study(folder, study)
        unpinned = project.omitting(folder, words, f"{CHEAP_RULES}|score_(cure|draws|matched)")
        project.run_warm(folder, *with_later_steps(study, words), *unpinned)
        return folder

    return run
