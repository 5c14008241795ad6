"""Open a model for scoring, or under a new head for training."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import nn
from transformers import (
    AutoModelForCausalLM,
    AutoModelForMultipleChoice,
    AutoModelForSequenceClassification,
)

from namesake.errors import InputError, NamesakeError
from namesake.models.encoding import Encoder, Layout, longest_input
from namesake.models.families import is_encoder, why_no_family
from namesake.models.protocol import Traits
from namesake.sources.pretrained import load_config, load_pretrained

_HEAD_WEIGHTS = ("classifier.", "score.", "pooler.")


def load_model(
    folder: Path,
    *,
    dtype: str = "float32",
    chat: bool | None = False,
    question_with_choice: bool = False,
) -> tuple[Any, Encoder]:
    """A multiple-choice checkpoint with its own head, or else a causal language model.

    With `chat` as None, a language model's chat template is used if it has one.
    """
    config = load_config(folder)
    model_class, layout = _kind(folder, config)
    model, tokenizer = load_pretrained(folder, model_class, dtype=dtype, config=config)
    if chat is None:
        chat = layout == "likelihood" and bool(tokenizer.chat_template)
    if chat and layout != "likelihood":
        raise InputError(folder, "has a multiple-choice head, so a chat template does not apply")
    if chat and not tokenizer.chat_template:
        raise InputError(folder, "has no chat template; score it without the chat option")
    if question_with_choice and layout != "pair":
        raise InputError(folder, "reads one text, so the question cannot move to a second one")
    length = longest_input(config, tokenizer)
    return model, Encoder(tokenizer, layout, length, chat, question_with_choice)


def load_with_new_head(folder: Path, seed: int) -> tuple[Any, Encoder]:
    """A pretrained model under a seeded random multiple-choice head."""
    config = load_config(folder)
    if not is_encoder(config) and config.model_type != "gpt2":
        raise InputError(
            folder,
            f"is a {config.model_type} model, and only the GPT-2, BERT and RoBERTa families can "
            "be fine-tuned; set zero_shot: true to score it as it is",
        )
    layout: Layout = "pair" if is_encoder(config) else "joined"
    head = AutoModelForMultipleChoice if layout == "pair" else AutoModelForSequenceClassification
    model, tokenizer = with_new_head(folder, head, seed)
    if reason := why_no_family(model):
        raise InputError(folder, f"cannot be fine-tuned: {reason}")
    if layout == "joined":  # users who batch the checkpoint themselves need a padding token
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        model.config.pad_token_id = tokenizer.pad_token_id
    return model, Encoder(tokenizer, layout, longest_input(config, tokenizer))


def with_new_head(
    folder: Path, model_class: Any, seed: int, labels: Sequence[str] = ()
) -> tuple[Any, Any]:
    """The model and its tokeniser. The head has an output for each label, or else one score."""
    config = load_config(folder)
    had_head = any(
        name.endswith(("ForMultipleChoice", "Classification"))
        for name in config.architectures or ()
    )
    if labels:
        config.id2label, config.problem_type = dict(enumerate(labels)), None
        config.label2id = {label: index for index, label in enumerate(labels)}
    else:
        config.num_labels = 1
    torch.manual_seed(seed)
    model, tokenizer = load_pretrained(
        folder, model_class, _HEAD_WEIGHTS, config=config, ignore_mismatched_sizes=True
    )
    # Another task's head of the same size would have loaded. The two kinds are drawn in different
    # ways, and a change to either would retrain users' models.
    head = model.classifier if is_encoder(config) else model.score
    for layer in (each for each in head.modules() if isinstance(each, nn.Linear)):
        if labels:
            nn.init.normal_(layer.weight, std=config.initializer_range)
            nn.init.zeros_(layer.bias)
        elif had_head:
            layer.reset_parameters()
    return model, tokenizer


def choose_device(name: str | None = None) -> torch.device:
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise NamesakeError(f"the device {name!r} cannot be used: {error}") from error
    return device


def usual_budget(model: Any) -> int:
    """Tokens in a batch."""
    return 1024 if model.device.type == "cpu" else 16384


def traits_of(model: Any, method: str, max_length: int) -> Traits:
    precision = str(next(model.parameters()).dtype).removeprefix("torch.")
    return Traits(method, max_length, model.device.type, precision)


def check_finite(scores: Any, model: Any) -> None:
    if not np.isfinite(scores).all():
        raise NamesakeError(
            f"the model gave scores that are not finite in {next(model.parameters()).dtype}; "
            "use float32, and check its weights"
        )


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
