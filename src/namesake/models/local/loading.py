"""Open a model for scoring, or under a new head for training."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import nn
from transformers import AutoModelForMultipleChoice

from namesake.downloads.pretrained import load_config, load_pretrained
from namesake.errors import InputError, NamesakeError
from namesake.models.local.decoder_classifier import classifier_class, is_decoder
from namesake.models.local.encoding import Encoder, Layout, longest_input

_HEAD_WEIGHTS = ("classifier.", "score.", "pooler.", "sequence_summary.", "head.dense", "head.norm")
# Under one of these heads, the tied output weights would load and mean nothing.
_OTHER_TASKS = ("Classification", "QuestionAnswering", "EncoderModel")


def load_model(
    folder: Path,
    *,
    dtype: str = "float32",
    chat: bool | None = False,
    question_with_choice: bool = False,
    **placement: Any,
) -> tuple[Any, Encoder]:
    """Load a multiple-choice checkpoint or a language model, with the encoder of its inputs.

    With `chat` as None, a language model's chat template is used if it has one.
    """
    config = load_config(folder)
    model_class, layout = _class_and_layout(folder, config)
    model, tokenizer = load_pretrained(folder, model_class, dtype=dtype, config=config, **placement)
    if not tokenizer.chat_template and (file := folder / "chat_template.json").is_file():
        tokenizer.chat_template = json.loads(file.read_bytes())[
            "chat_template"
        ]  # saved by a processor
    if chat is None:
        chat = layout == "likelihood" and bool(tokenizer.chat_template)
    if chat and layout != "likelihood":
        raise InputError(folder, "has a multiple-choice head, so a chat template does not apply")
    if chat and not tokenizer.chat_template:
        raise InputError(folder, "has no chat template; score it without the chat option")
    if question_with_choice and layout != "pair":
        raise InputError(folder, "reads one text, so the question cannot move to a second one")
    length = longest_input(config, tokenizer)
    seq2seq = layout == "likelihood" and config.is_encoder_decoder
    return model, Encoder(tokenizer, layout, length, chat, question_with_choice, seq2seq)


def load_with_new_head(folder: Path, seed: int) -> tuple[Any, Encoder]:
    """Load a pretrained encoder or decoder under a seeded random multiple-choice head."""
    config = load_config(folder)
    layout: Layout = "joined" if is_decoder(config) else "pair"
    if layout == "pair" and type(config) not in transformers.MODEL_FOR_MULTIPLE_CHOICE_MAPPING:
        raise InputError(
            folder,
            f"is a {config.model_type} model, which is neither a decoder nor an encoder with a "
            "multiple-choice head; set zero_shot: true to score it as it is",
        )
    head = AutoModelForMultipleChoice if layout == "pair" else classifier_class(config)
    model, tokenizer = with_new_head(folder, head, seed)
    if layout == "joined":  # users who batch the checkpoint themselves need a padding token
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        model.config.get_text_config().pad_token_id = tokenizer.pad_token_id
    return model, Encoder(tokenizer, layout, longest_input(config, tokenizer))


def with_new_head(
    folder: Path, model_class: Any, seed: int, labels: Sequence[str] = ()
) -> tuple[Any, Any]:
    """Load a model and its tokeniser. The new head has an output for each label, or one score."""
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
    if getattr(model, "is_quantized", False) or hasattr(model, "peft_config"):
        raise InputError(
            folder, "is quantised, or its adapter cannot be merged, so it cannot be trained"
        )
    # Another task's head of the same size would have loaded, so it is drawn anew. Heads with and
    # without labels are drawn in different ways: a change to either would retrain users' models.
    head = model.score if hasattr(model, "score") else model.classifier
    for layer in (each for each in head.modules() if isinstance(each, nn.Linear)):
        if labels:
            nn.init.normal_(layer.weight, std=config.initializer_range)
            nn.init.zeros_(layer.bias)
        elif had_head:
            layer.reset_parameters()
    return model, tokenizer


def check_finite(scores: Any, model: Any) -> None:
    if not np.isfinite(scores).all():
        raise NamesakeError(
            f"the model gave scores that are not finite in {next(model.parameters()).dtype}; "
            "use float32, and check its weights"
        )


def _class_and_layout(folder: Path, config: Any) -> tuple[Any, Layout]:
    architecture = (config.architectures or ["model of no stated architecture"])[0]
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
        return classifier_class(config), "joined" if is_decoder(config) else "pair"
    if not architecture.endswith(_OTHER_TASKS):
        if is_decoder(config):
            return transformers.AutoModelForCausalLM, "likelihood"
        if type(config) in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:
            return transformers.AutoModelForSeq2SeqLM, "likelihood"
        sees_images = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
        if sees_images and not config.is_encoder_decoder:  # it is given text alone
            return transformers.AutoModelForImageTextToText, "likelihood"
    is_text = config.get_text_config() is config and not config.is_encoder_decoder
    advice = "fine-tune it first" if is_text else "serve it, and use --base-url"
    raise InputError(
        folder,
        f"is a {architecture}, which is neither a language model that text alone can prompt nor a "
        f"multiple-choice checkpoint; {advice}",
    )
