"""Load a transformers model, and refuse one that would give numbers from untrained weights."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import transformers
from safetensors import SafetensorError

from namesake.errors import InputError


def load_config(folder: Path) -> Any:
    with reading_model(folder):
        return transformers.AutoConfig.from_pretrained(folder)


def load_pretrained(
    source: Path | str,
    model_class: Any,
    may_be_new: tuple[str, ...] = (),
    dtype: str = "float32",
    **options: Any,
) -> tuple[Any, Any]:
    """A model and its tokeniser. Only weights with `may_be_new` in their name may lack."""
    with reading_model(source):
        model, report = model_class.from_pretrained(
            source, output_loading_info=True, dtype=dtype, **options
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    absent = [*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])]
    if untrained := sorted(key for key in absent if not any(new in key for new in may_be_new)):
        raise InputError(
            source,
            f"lacks {len(untrained)} of the weights of a {type(model).__name__}, such as "
            f"{untrained[0]}, and random ones would give meaningless scores",
        )
    # Without its files, transformers builds a tokeniser that knows only its special tokens.
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise InputError(source, "has no tokeniser files; save the tokeniser beside the model")
    return model.eval(), tokenizer


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Silence bars and logging below errors, and undo what fastcoref does to logging."""
    root = logging.getLogger()
    handlers, level, disabled = root.handlers[:], root.level, root.manager.disable
    verbosity = transformers.logging.get_verbosity()
    had_bars = transformers.logging.is_progress_bar_enabled()
    logging.disable(logging.WARNING)
    transformers.logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            yield
    finally:
        root.handlers[:] = handlers
        root.setLevel(level)
        logging.disable(disabled)
        transformers.logging.set_verbosity(verbosity)
        if had_bars:
            transformers.logging.enable_progress_bar()


@contextmanager
def reading_model(source: Path | str) -> Iterator[None]:
    try:
        with quiet_libraries():
            yield
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise InputError(source, f"cannot be loaded as a model: {error}") from error
