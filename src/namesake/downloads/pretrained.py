"""Load a transformers model, and refuse one that would give numbers from untrained weights."""

import logging
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import transformers
from safetensors import SafetensorError

from namesake.downloads.adapters import adapt_config, apply_adapter
from namesake.downloads.layout import ADAPTER
from namesake.errors import InputError

# Stored weights that no text passes through: constants that were once saved, parts for images and
# sound, and the heads of pretraining or of reinforcement learning.
_UNUSED = re.compile(
    r"(position_ids|inv_freq|masked_bias|causal_mask|(attn|attention)\.bias|_float_tensor)$"
    r"|(^|\.)(pooler|mtp|visual|(vision|audio)_\w+|embed_(vision|audio)|multi_modal_projector)\."
    r"|^cls\.seq_relationship\.|^electra\.embeddings_project\.|^deberta\.embeddings\..*\._weight$"
)
_SPARE_HEADS = re.compile(
    r"(cls|lm_head|v_head|predictions|vocab_\w+|\w+_predictions|sop_classifier|decoder|head)\."
)
_KERNELS = "USE_HUB_KERNELS"
# On a GPU, transformers fetches unpinned code for these quantisations, whatever that variable says.
# It can expand the first kinds to plain weights instead.
_EXPANDED, _NEED_KERNELS = ("fp8", "mxfp4"), ("eetq", "metal", "nvfp4")


def load_config(folder: Path | str) -> Any:
    with reading_model(folder):
        config = transformers.AutoConfig.from_pretrained(folder)
        if adapter := adapter_in(folder):
            adapt_config(config, adapter)
    for stated in _quantisations(config):
        if (method := stated.get("quant_method")) in _NEED_KERNELS:
            raise InputError(
                folder,
                f"is quantised by {method}, for which transformers would fetch code from the hub. "
                "Use the unquantised model, or serve this one and use --base-url",
            )
        if method in _EXPANDED:
            stated["dequantize"] = True
    return config


def _quantisations(config: Any) -> list[dict[str, Any]]:
    """Return the quantisations that are stated as plain data, and not yet applied."""
    parts = (config, config.get_text_config())
    stated = (getattr(each, "quantization_config", None) for each in parts)
    return [each for each in stated if each and isinstance(each, dict)]


def adapter_in(source: Path | str) -> Path | None:
    return adapter if (adapter := Path(source, ADAPTER)).is_dir() else None


def load_pretrained(
    source: Path | str,
    model_class: Any,
    may_be_new: tuple[str, ...] = (),
    dtype: str = "float32",
    **options: Any,
) -> tuple[Any, Any]:
    """Return a model and its tokeniser. Only weights named in `may_be_new` may be missing."""
    options["config"] = options.get("config") or load_config(source)
    with reading_model(source):
        model, report = model_class.from_pretrained(
            source, output_loading_info=True, dtype=dtype, **options
        )
        _check_nothing_lost(source, model, report["unexpected_keys"], bool(may_be_new))
        replaced = apply_adapter(model, adapter) if (adapter := adapter_in(source)) else set()
        tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    absent = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])} - replaced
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


def _check_nothing_lost(
    source: Path | str, model: Any, discarded: set[str], new_head: bool
) -> None:
    """Refuse stored weights that transformers dropped, which it does with only a warning."""
    for skipped in _quantisations(model.config):  # a known one has become an object
        raise InputError(
            source,
            f"is quantised by {skipped.get('quant_method')}, which transformers cannot load. Use "
            "the unquantised model, or serve this one and use --base-url",
        )
    body = {model.base_model_prefix, *dict(model.base_model.named_children())}
    keeps_head = not new_head and model is not model.base_model

    def is_lost(key: str) -> bool:
        part = key.split(".")[0]
        is_spare = _SPARE_HEADS.match(key) and not hasattr(model, part)
        return not _UNUSED.search(key) and (part in body or (keeps_head and not is_spare))

    if lost := sorted(filter(is_lost, discarded)):
        raise InputError(
            source,
            f"has {len(lost)} weights that a {type(model).__name__} has no place for, such as "
            f"{lost[0]}, and without them its scores would be wrong. If it is quantised or has "
            "code of its own, serve it and use --base-url",
        )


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
def without_hub_kernels() -> Iterator[None]:
    """Keep a model that is loaded here from fetching unpinned kernels once it is on a GPU.

    The variable, unlike `use_kernels`, also reaches libraries that load a model for us.
    """
    before = os.environ.get(_KERNELS)
    os.environ[_KERNELS] = "0"
    try:
        yield
    finally:
        del os.environ[_KERNELS]
        os.environ.update({_KERNELS: before} if before is not None else {})


@contextmanager
def reading_model(source: Path | str) -> Iterator[None]:
    try:
        with quiet_libraries(), without_hub_kernels():
            yield
    except ImportError as error:  # its text names the package, as for a quantised model
        raise InputError(source, f"needs a package that is not installed: {error}") from error
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise InputError(source, f"cannot be loaded as a model: {error}") from error
