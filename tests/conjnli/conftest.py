import pytest

from namesake.errors import NamesakeError
from namesake.studies.conjnli.creation.text import load_parser


@pytest.fixture(scope="session")
def parser():
    try:
        return load_parser("en_core_web_sm")
    except NamesakeError:
        pytest.skip("en_core_web_sm is not installed; `make parser` installs it")
