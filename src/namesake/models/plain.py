"""The stock model's own forward pass: the tests' truth, and the path for other architectures."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from namesake.models.encoding import Encoder, Request


@torch.inference_mode()
def plain_scores(model: Any, encoder: Encoder, requests: Sequence[Request]) -> list[float]:
    """Score requests as one batch, padded on the right."""
    padding = encoder.tokenizer.pad_token_id or 0
    if encoder.layout == "joined":
        # Such a head finds the last real token by the padding token in the model's config.
        padding = getattr(model.config, "pad_token_id", None)
        if padding is None and len(requests) > 1:
            return [score for r in requests for score in plain_scores(model, encoder, [r])]
    # Choices of one token differ only in their target.
    rows = list(dict.fromkeys(request._replace(targets=()) for request in requests))
    inputs = padded_inputs(model, rows if requests[0].targets else requests, padding or 0)
    if type(model).__name__.endswith("ForMultipleChoice"):
        inputs = {name: tensor[None] for name, tensor in inputs.items()}
    if hasattr(model, "multiple_choice_head"):  # GPT2DoubleHeadsModel, told each last token
        inputs["mc_token_ids"] = inputs["attention_mask"].sum(dim=1) - 1
        return model(**inputs, use_cache=False).mc_logits.tolist()
    caching = {} if encoder.layout == "pair" else {"use_cache": False}
    logits = model(**inputs, **caching).logits
    if encoder.layout != "likelihood":
        return logits.flatten().tolist()
    return [_log_probability(logits[rows.index(r._replace(targets=()))], r) for r in requests]


def padded_inputs(model: Any, requests: Sequence[Request], padding: int = 0) -> dict[str, Tensor]:
    inputs = {
        "input_ids": padded([r.tokens for r in requests], padding, model.device),
        "attention_mask": padded([(1,) * len(r.tokens) for r in requests], 0, model.device),
    }
    if requests[0].segments:
        inputs["token_type_ids"] = padded([r.segments for r in requests], 0, model.device)
    return inputs


def padded(rows: Sequence[Sequence[int]], value: int, device: torch.device) -> Tensor:
    tensors = [torch.tensor(row) for row in rows]
    return pad_sequence(tensors, batch_first=True, padding_value=value).to(device)


def _log_probability(logits: Tensor, request: Request) -> float:
    end, count = len(request.tokens), len(request.targets)
    log_probabilities = logits[end - count : end].float().log_softmax(dim=-1)
    return sum(log_probabilities[list(range(count)), list(request.targets)].tolist())
