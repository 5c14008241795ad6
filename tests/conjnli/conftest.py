import pytest

from namesake.conjnli.creation.text import load_parser
from namesake.errors import NamesakeError


@pytest.fixture(scope="session")
def parser():
    try:
        return load_parser("en_core_web_sm")
    except NamesakeError:
        pytest.skip("en_core_web_sm is not installed; `make parser` installs it")
