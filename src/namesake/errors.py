"""Errors that are shown to the user as one message, without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# What the light install leaves out.
_HEAVY = {
    *("accelerate", "huggingface_hub", "matplotlib", "peft", "safetensors", "sklearn", "snakemake"),
    *("sentence_transformers", "spacy", "statsmodels", "tokenizers", "torch", "transformers"),
}


class NamesakeError(Exception):
    """Something that the user can put right; the message says how."""


class InputError(NamesakeError):
    """A fault in a file, told as file, place and cause."""

    def __init__(self, path: Path | str, cause: str, place: str | None = None) -> None:
        super().__init__(f"{path}, {place}: {cause}" if place else f"{path}: {cause}")
        self.cause = cause


@contextmanager
def full_install_for(purpose: str) -> Iterator[None]:
    """Turn the lack of a heavy library into a message. `purpose` is the sentence's subject."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (library := str(error.name).partition(".")[0]) not in _HEAVY:
            raise
        raise NamesakeError(
            f"{purpose} needs {library}, and the light install has none. For the full install, "
            "run `pip install .` in a checkout of namesake"
        ) from None
