"""Run the stock model's own forward pass on a padded batch. Faster passes are checked by it."""

import inspect
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from namesake.models.local.encoding import Encoder, Request

_MAX_LOGITS = 2**28  # held at once by a stock model's head: 1 GB in float32


@torch.inference_mode()
def plain_scores(model: Any, encoder: Encoder, requests: Sequence[Request]) -> list[float]:
    """Return the reference scores, computed with no shortcuts."""
    return padded_scores(model, encoder, requests, frugal=False).tolist()


def padded_scores(
    model: Any, encoder: Encoder, requests: Sequence[Request], frugal: bool = True
) -> Tensor:
    """Return the scores. With `frugal`, it encodes no prompt twice and skips unread logits."""
    if encoder.seq2seq:
        return _decoder_likelihoods(model, requests, frugal)
    if encoder.layout == "likelihood":
        return _likelihoods(model, requests, encoder.tokenizer.pad_token_id or 0, frugal)
    if type(model).__name__.endswith("ForMultipleChoice"):
        inputs = padded_inputs(model, requests, encoder.tokenizer.pad_token_id or 0)
        return model(**{name: tensor[None] for name, tensor in inputs.items()}).logits[0].float()
    if hasattr(model, "multiple_choice_head"):  # GPT2DoubleHeadsModel, told each last token
        inputs = padded_inputs(model, requests)
        last = inputs["attention_mask"].sum(dim=1) - 1
        return model(**inputs, mc_token_ids=last, use_cache=False).mc_logits.float()
    return head_outputs(model, requests).flatten()


def head_outputs(model: Any, requests: Sequence[Request]) -> Tensor:
    """Return a sequence classifier's logits, shaped [requests, labels]."""
    with padding_token(model, {request.tokens[-1] for request in requests}) as padding:
        inputs = padded_inputs(model, requests, padding)
        return model(**inputs, **without_cache(model)).logits.float()


def padded_inputs(model: Any, requests: Sequence[Request], padding: int = 0) -> dict[str, Tensor]:
    device = input_device(model)
    inputs = {
        "input_ids": padded([r.tokens for r in requests], padding, device),
        "attention_mask": padded([(1,) * len(r.tokens) for r in requests], 0, device),
    }
    if requests[0].segments:
        inputs["token_type_ids"] = padded([r.segments for r in requests], 0, device)
    return inputs


def padded(
    rows: Sequence[Sequence[int]], value: int, device: torch.device, side: str = "right"
) -> Tensor:
    tensors = [torch.tensor(row) for row in rows]
    batch = pad_sequence(tensors, batch_first=True, padding_value=value, padding_side=side)
    return batch.to(device)


def without_cache(model: Any) -> dict[str, bool]:
    return {"use_cache": False} if _accepts(model.base_model, "use_cache") else {}


def input_device(model: Any) -> torch.device:
    """Return the CPU where the weights are offloaded, since accelerate then moves the inputs."""
    return torch.device("cpu") if model.device.type == "meta" else model.device


def most_read(model: Any) -> int:
    """Return the number of positions whose logits may be held at once."""
    return _MAX_LOGITS // getattr(model.config.get_text_config(), "vocab_size", 1)


def _summed_targets(logits: Tensor, rows: Sequence[int], requests: Sequence[Request]) -> Tensor:
    """Return each request's summed log-probability. `rows` gives each target's row of logits."""
    logits, targets = logits.float(), [token for request in requests for token in request.targets]
    each = logits[list(rows), targets] - logits.logsumexp(dim=1)[list(rows)]
    lengths = torch.tensor([len(request.targets) for request in requests])
    return torch.segment_reduce(each.cpu().double(), "sum", lengths=lengths)


def _likelihoods(model: Any, requests: Sequence[Request], padding: int, frugal: bool) -> Tensor:
    texts = _numbered(
        [r.tokens for r in requests]
    )  # choices of one token differ only in the target
    reads = [
        (texts[r.tokens], position)
        for r in requests
        for position in range(len(r.tokens) - len(r.targets), len(r.tokens))
    ]
    inputs: dict[str, Any] = padded_inputs(model, list(map(Request, texts)), padding)
    if frugal and _accepts(model, "logits_to_keep"):
        inputs["logits_to_keep"] = max(map(len, texts)) - min(position for _, position in reads)
    logits = model(**inputs, use_cache=False).logits
    distinct, skipped = _numbered(reads), max(map(len, texts)) - logits.shape[1]
    read = logits[[row for row, _ in distinct], [position - skipped for _, position in distinct]]
    return _summed_targets(read, [distinct[each] for each in reads], requests)


def _decoder_likelihoods(model: Any, requests: Sequence[Request], frugal: bool) -> Tensor:
    """Score an encoder-decoder, whose encoder reads the prompt and whose decoder the targets."""
    texts = _numbered([(r.prompt, r.targets[:-1]) for r in requests])
    prompts = _numbered([prompt for prompt, _ in texts])
    owners = [prompts[prompt] for prompt, _ in texts]
    inputs: dict[str, Any] = padded_inputs(model, list(map(Request, prompts)))
    if frugal:
        states = model.get_encoder()(**inputs)
        states = type(states)(last_hidden_state=states.last_hidden_state[owners])
        inputs = {"encoder_outputs": states, "attention_mask": inputs["attention_mask"][owners]}
    else:
        inputs = {name: tensor[owners] for name, tensor in inputs.items()}
    start = decoder_start(model)
    begun = padded([(start, *begun) for _, begun in texts], start, input_device(model))
    logits = model(**inputs, decoder_input_ids=begun, use_cache=False).logits
    rows = [
        texts[r.prompt, r.targets[:-1]] * logits.shape[1] + position
        for r in requests
        for position in range(len(r.targets))
    ]
    return _summed_targets(logits.flatten(0, 1), rows, requests)


def decoder_start(model: Any) -> int:
    own, config = model.generation_config, model.config
    starts = own.decoder_start_token_id, getattr(config, "decoder_start_token_id", None)
    return next((token for token in starts if token is not None), own.bos_token_id)


@contextmanager
def padding_token(model: Any, last_tokens: Container[int]) -> Iterator[int]:
    """Yield the model's padding token, and lend it one for the time being if it has none.

    A decoder's classifier refuses batches without one, since it reads the last token that is not
    padding. So the lent token is none of the `last_tokens` on which the texts end.
    """
    config = model.config.get_text_config()
    own = getattr(config, "pad_token_id", None)
    config.pad_token_id = next(t for t in count() if t not in last_tokens) if own is None else own
    try:
        yield config.pad_token_id
    finally:
        config.pad_token_id = own


def _accepts(model: Any, argument: str) -> bool:
    return argument in inspect.signature(model.forward).parameters


def _numbered(values: Sequence[Any]) -> dict[Any, int]:
    return {value: place for place, value in enumerate(dict.fromkeys(values))}
