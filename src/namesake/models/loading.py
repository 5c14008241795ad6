"""Open a model folder, and refuse one that would give numbers from untrained weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForMultipleChoice,
    AutoModelForSequenceClassification,
    AutoTokenizer,
)

from namesake.errors import InputError
from namesake.models.encoding import Encoder, Layout, longest_input
from namesake.models.families import is_encoder, why_no_family

_HEAD_WEIGHTS = ("classifier.", "score.", "pooler.")


def load_model(
    folder: Path,
    *,
    dtype: torch.dtype = torch.float32,
    chat: bool = False,
    question_with_choice: bool = False,
) -> tuple[Any, Encoder]:
    """A multiple-choice checkpoint with its own head, or else a causal language model."""
    with _reading(folder):
        config = AutoConfig.from_pretrained(folder)
        model_class, layout = _kind(folder, config)
        model = _weights(folder, model_class, (), config=config, dtype=dtype)
        tokenizer = _tokenizer(folder)
    if chat and layout != "likelihood":
        raise InputError(folder, "has a multiple-choice head, so a chat template does not apply")
    if chat and not tokenizer.chat_template:
        raise InputError(folder, "has no chat template; score it without the chat option")
    if question_with_choice and layout != "pair":
        raise InputError(folder, "reads one text, so the question cannot move to a second one")
    length = longest_input(config, tokenizer)
    return model.eval(), Encoder(tokenizer, layout, length, chat, question_with_choice)


def load_with_new_head(folder: Path, seed: int) -> tuple[Any, Encoder]:
    """A pretrained model under a seeded random head."""
    with _reading(folder):
        config = AutoConfig.from_pretrained(folder)
        tokenizer = _tokenizer(folder)
        has_head = any(
            name.endswith(("ForMultipleChoice", "Classification"))
            for name in config.architectures or ()
        )
        config.num_labels = 1
        if is_encoder(config):
            model_class = AutoModelForMultipleChoice
        elif config.model_type == "gpt2":
            model_class = AutoModelForSequenceClassification
            # Users who batch the checkpoint themselves need a padding token.
            tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
            config.pad_token_id = tokenizer.pad_token_id
        else:
            raise InputError(
                folder,
                f"is a {config.model_type} model, and only the GPT-2, BERT and RoBERTa families "
                "can be fine-tuned; set zero_shot: true to score it as it is",
            )
        torch.manual_seed(seed)
        model = _weights(
            folder,
            model_class,
            _HEAD_WEIGHTS,
            config=config,
            dtype=torch.float32,
            ignore_mismatched_sizes=has_head,
        )
    if reason := why_no_family(model):
        raise InputError(folder, f"cannot be fine-tuned: {reason}")
    if has_head:  # epoch 0 is reported as a random head, so it must be one
        (model.classifier if is_encoder(config) else model.score).reset_parameters()
    layout: Layout = "pair" if is_encoder(config) else "joined"
    return model, Encoder(tokenizer, layout, longest_input(config, tokenizer))


def load_pretrained(
    folder: Path, model_class: Any, may_be_new: tuple[str, ...] = (), **options: Any
) -> tuple[Any, Any]:
    """A float32 model and its tokeniser. Only weights with `may_be_new` in their name may lack."""
    with _reading(folder):
        model = _weights(folder, model_class, may_be_new, dtype=torch.float32, **options)
        return model.eval(), _tokenizer(folder)


def load_config(folder: Path) -> Any:
    with _reading(folder):
        return AutoConfig.from_pretrained(folder)


def _kind(folder: Path, config: Any) -> tuple[Any, Layout]:
    architecture = (config.architectures or ["model of no stated architecture"])[0]
    causal = not is_encoder(config) and type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
    masked = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    if architecture.endswith("ForMultipleChoice"):
        return AutoModelForMultipleChoice, "pair"
    if architecture == "GPT2DoubleHeadsModel":
        return transformers.GPT2DoubleHeadsModel, "joined"
    if architecture.endswith("ForSequenceClassification"):
        if config.num_labels != 1:
            raise InputError(
                folder,
                f"is a classifier with {config.num_labels} labels; a multiple-choice model "
                "gives one score for each choice",
            )
        return AutoModelForSequenceClassification, "joined" if causal and not masked else "pair"
    decoder = not config.is_encoder_decoder and (not masked or getattr(config, "is_decoder", False))
    # Under another task's head, the tied output weights would load and mean nothing.
    if causal and decoder and not architecture.endswith(("Classification", "QuestionAnswering")):
        return AutoModelForCausalLM, "likelihood"
    raise InputError(
        folder,
        f"is a {architecture}, which is neither a causal language model nor a multiple-choice "
        "checkpoint; fine-tune it first",
    )


def _weights(folder: Path, model_class: Any, may_be_new: tuple[str, ...], **options: Any) -> Any:
    model, report = model_class.from_pretrained(folder, output_loading_info=True, **options)
    absent = [*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])]
    if untrained := sorted(key for key in absent if not any(new in key for new in may_be_new)):
        raise InputError(
            folder,
            f"lacks {len(untrained)} of the weights of a {type(model).__name__}, such as "
            f"{untrained[0]}, and random ones would give meaningless scores",
        )
    return model


def _tokenizer(folder: Path) -> Any:
    tokenizer = AutoTokenizer.from_pretrained(folder)
    # Without its files, transformers builds a tokeniser that knows only its special tokens.
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise InputError(folder, "has no tokeniser files; save the tokeniser beside the model")
    return tokenizer


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    """Quieten transformers, whose warnings `_weights` turns into errors, and name the folder."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise InputError(folder, f"cannot be loaded as a model: {error}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
