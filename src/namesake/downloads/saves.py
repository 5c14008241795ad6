"""Tell from its files what a save of sentence-transformers is, without loading the library."""

from pathlib import Path

from namesake.downloads import layout
from namesake.downloads.e5 import Prefixes, prefixes_of
from namesake.downloads.layout import read_settings
from namesake.errors import InputError
from namesake.storage.formats import Record

SETTINGS = "config_sentence_transformers.json"
READING = "read as"  # the key of `reading` among the digests of a model's files
CROSS_ENCODER, EMBEDDER, SPARSE = "CrossEncoder", "SentenceTransformer", "SparseEncoder"
# The names under which a save may hold the prompt for each side.
PROMPT_NAMES = {"query": ("query",), "document": ("document", "passage", "corpus")}

_NEUTRAL = {"transformer_task", "modality_config", "module_output_name", "max_seq_length"}
_OWN_CODE = "and namesake never runs a model's own code; audit it as a Python function"


def saved_class(folder: Path) -> str | None:
    """Return the class that the save names, or None for a model that is transformers' alone."""
    stated = read_settings(folder / SETTINGS).get("model_type")
    if not layout.modules(folder):
        if stated:
            raise InputError(folder, f"was saved as a {stated}, but lacks its {layout.MODULES}")
        return None
    if stated not in (None, CROSS_ENCODER, EMBEDDER, SPARSE):
        raise InputError(
            folder,
            f"was saved as a {stated}, and only a {CROSS_ENCODER}, {EMBEDDER} or {SPARSE} can be "
            "opened; audit it as a Python function",
        )
    # A classifier that was trained from an embedder may still have that one's modules.
    adapter = read_settings(folder / layout.ADAPTER / layout.ADAPTER_CONFIG)
    if stated in (None, EMBEDDER) and adapter.get("task_type") == "SEQ_CLS":
        return None
    return stated or (None if _has_head(folder) else EMBEDDER)


def only_ranks(folder: Path) -> bool:
    """Return whether it is a save whose scores transformers alone would not give."""
    if (name := saved_class(folder)) != CROSS_ENCODER:
        return name is not None
    settings = read_settings(folder / SETTINGS)
    has_prompt = (settings.get("prompts") or {}).get(settings.get("default_prompt_name"))
    is_classifier = [each.path for each in layout.modules(folder)] == [""] and _has_head(folder)
    return bool(has_prompt) or not (is_classifier and _reads_plain_text(folder))


def needs_cross_encoder(folder: Path) -> bool:
    """Return whether it ranks as a `CrossEncoder`, which also applies a classifier's template."""
    if name := saved_class(folder):
        return name == CROSS_ENCODER
    return _has_template(folder) and (_has_head(folder) or (folder / layout.ADAPTER).is_dir())


def default_prefixes(folder: Path) -> Prefixes | None:
    """Return E5's prefixes, if the model is E5 and its save has no prompts to use instead."""
    settings = read_settings(folder / SETTINGS)
    names = (*PROMPT_NAMES["query"], *PROMPT_NAMES["document"], settings.get("default_prompt_name"))
    has_own = any(map((settings.get("prompts") or {}).get, names))
    return None if has_own or saved_class(folder) != EMBEDDER else prefixes_of(folder)


def reading(folder: Path) -> str | None:
    """Return how a ranker is read, unless it is a plain classifier or a plain embedder.

    This is part of an audit's identity, so scores that were read in another way are not reused.
    """
    name = saved_class(folder)
    if prefixes := default_prefixes(folder):
        return prefixes.family
    if name == EMBEDDER:
        is_routed = any(each.is_router for each in layout.modules(folder))
        return name if is_routed or _has_head(folder) or not _reads_plain_text(folder) else None
    if name == CROSS_ENCODER:
        return (
            name if only_ranks(folder) or _has_template(folder) or _has_own_limit(folder) else None
        )
    return name or (CROSS_ENCODER if needs_cross_encoder(folder) else None)


def refuse_own_code(folder: Path) -> None:
    for module in layout.modules(folder):
        if not module.type.startswith("sentence_transformers."):
            raise InputError(folder, f"needs the module {module.type}, {_OWN_CODE}")
        # The library would put Tanh in its place, with only a warning.
        config = read_settings(folder / module.path / "config.json")
        activation = config.get("activation_function", "torch.")
        if module.type.endswith(".Dense") and not activation.startswith("torch."):
            raise InputError(folder, f"needs the activation {activation}, {_OWN_CODE}")


def _has_head(folder: Path) -> bool:
    architectures = read_settings(folder / "config.json").get("architectures") or [""]
    return architectures[0].endswith("ForSequenceClassification")


def _has_template(folder: Path) -> bool:
    in_config = read_settings(folder / "tokenizer_config.json").get("chat_template")
    return bool(in_config) or (folder / "chat_template.jinja").is_file()


def _input_settings(folder: Path) -> Record:
    return read_settings(folder / "sentence_bert_config.json")


def _reads_plain_text(folder: Path) -> bool:
    """Return whether texts reach the tokeniser as they are, with no template or other options."""
    settings = _input_settings(folder)
    options = {key for key, value in settings.items() if value} - _NEUTRAL
    if saved_class(folder) == EMBEDDER:  # it always runs in the library, which lowers the case
        options.discard("do_lower_case")
    return not options and "message" not in settings.get("modality_config", {})


def _has_own_limit(folder: Path) -> bool:
    """Return whether the save reads fewer tokens than the network has positions for."""
    of_tokenizer = read_settings(folder / "tokenizer_config.json").get("model_max_length")
    limit = _input_settings(folder).get("max_seq_length") or of_tokenizer
    config = read_settings(folder / "config.json")
    positions = config.get("max_position_embeddings") or config.get("n_positions")
    reserved = 2 * ("roberta" in config.get("model_type", ""))
    return bool(limit and positions and limit < positions - reserved)
