"""Lay requests out as one flat run of tokens, with no padding and no shared prefix twice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from namesake.models.encoding import Request

# Queries that attend as one group in a causal model. Larger groups mask out more of their work.
_GROUP_SIZE = 32
_WORTH_KEEPING = 32  # shared tokens for each new one, at which a batch may pass its budget


@dataclass(frozen=True)
class AttentionPlan:
    """Attention alone needs rectangles: these indices gather them, and undo it."""

    queries: Tensor  # [groups, q] rows among the tokens that have queries
    keys: Tensor  # [groups, k] rows among all tokens
    allowed: Tensor  # [groups, 1, q or 1, k]
    places: Tensor  # for each query row, its place in the flattened [groups * q]


@dataclass(frozen=True)
class Pack:
    tokens: Tensor
    positions: Tensor
    segments: Tensor
    inner: AttentionPlan  # every layer but the last
    last: AttentionPlan  # the last layer, in which only `read` has queries
    read: Tensor  # the rows that a head reads
    outputs: Tensor  # request by request, the places in `read` of the rows that it needs


def batches(
    requests: Sequence[Request], budget: int, most_read: int | None = None
) -> Iterator[list[Request]]:
    """A causal model's distinct requests, in batches that each compute about `budget` tokens.

    `most_read` limits the tokens whose logits a batch needs.
    """
    batch: list[Request] = []
    used = read = 0
    for request in sorted(set(requests)):  # which brings shared prefixes together
        shared = shared_length(batch[-1].tokens, request.tokens) if batch else 0
        cost = len(request.tokens) - shared
        # Another spelling of a choice stays with its prompt, which it would compute again.
        is_full = used + cost > budget and cost * _WORTH_KEEPING >= shared
        if batch and (is_full or (most_read and read >= most_read)):
            yield batch
            batch, used, read, cost = [], 0, 0, len(request.tokens)
        batch.append(request)
        used += cost
        read += min(cost, len(request.targets))
    if batch:
        yield batch


def padded_batches(
    requests: Sequence[Request], budget: int, most_read: int | None = None
) -> Iterator[list[Request]]:
    """The distinct requests, in batches of like length and about `budget` tokens."""
    batch: list[Request] = []
    used = rows = first_read = 0
    for request in sorted(set(requests), key=lambda r: (len(r.tokens), r)):
        length, is_new = len(request.tokens), not batch or batch[-1][:2] != request[:2]
        # A stock model gives the logits of every row, from the first position that any needs.
        first_read = min(first_read, len(request.prompt) - 1) if batch else len(request.prompt) - 1
        reads = (rows + 1) * (length - first_read) * bool(request.targets)
        if batch and is_new and (used + length > budget or (most_read and reads > most_read)):
            yield batch
            batch, used, rows, first_read = [], 0, 0, len(request.prompt) - 1
        batch.append(request)
        used += length * is_new
        rows += is_new
    if batch:
        yield batch


def pack(requests: Sequence[Request], causal: bool, device: torch.device) -> Pack:
    return _pack_tree(requests, device) if causal else _pack_apart(requests, device)


def _pack_apart(requests: Sequence[Request], device: torch.device) -> Pack:
    lengths = np.array([len(request.tokens) for request in requests])
    starts = np.cumsum(lengths) - lengths
    real = np.arange(lengths.max()) < lengths[:, None]
    rows = (starts[:, None] + np.arange(lengths.max())) * real
    each, allowed = np.arange(len(requests)), real[:, None, None]
    tokens = list(chain.from_iterable(request.tokens for request in requests))
    segments = list(chain.from_iterable(r.segments or (0,) * len(r.tokens) for r in requests))
    return Pack(
        tokens=_tensor(tokens, device),
        positions=_tensor(np.nonzero(real)[1], device),
        segments=_tensor(segments, device),
        inner=_plan(device, rows, rows, allowed, np.flatnonzero(real)),
        last=_plan(device, each[:, None], rows, allowed, each),
        read=_tensor(starts, device),
        outputs=_tensor(each, device),
    )


def _pack_tree(requests: Sequence[Request], device: torch.device) -> Pack:
    """Each row is a node of the requests' prefix tree, and attends to its ancestors."""
    paths = np.zeros((len(requests), max(len(r.tokens) for r in requests)), dtype=np.int64)
    tokens: list[int] = []
    positions: list[int] = []
    owners: list[int] = []  # for each node, a request that passes through it
    previous = None
    for index in sorted(range(len(requests)), key=requests.__getitem__):
        sequence, shared = requests[index].tokens, 0
        if previous is not None:
            shared = shared_length(requests[previous].tokens, sequence)
            paths[index, :shared] = paths[previous, :shared]
        new = len(sequence) - shared
        paths[index, shared : len(sequence)] = np.arange(len(tokens), len(tokens) + new)
        tokens += sequence[shared:]
        positions += range(shared, len(sequence))
        owners += [index] * new
        previous = index

    # Each node's path from its root, filled out to one length by repeating the node itself.
    depth = np.minimum(np.arange(paths.shape[1]), np.array(positions)[:, None])
    ancestry = np.take_along_axis(paths[owners], depth, axis=1)
    wanted = [
        path[len(request.tokens) - (len(request.targets) or 1) : len(request.tokens)]
        for path, request in zip(paths, requests, strict=True)
    ]
    read, outputs = np.unique(np.concatenate(wanted), return_inverse=True)
    return Pack(
        tokens=_tensor(tokens, device),
        positions=_tensor(positions, device),
        segments=_tensor(np.zeros(len(tokens), dtype=np.int64), device),
        inner=_plan_tree(ancestry, device),
        last=_plan_tree(ancestry[read], device),
        read=_tensor(read, device),
        outputs=_tensor(outputs, device),
    )


def _plan_tree(ancestry: np.ndarray, device: torch.device) -> AttentionPlan:
    """Neighbours in depth-first order share most ancestors, so a group of them needs few keys."""
    count = len(ancestry)
    groups = -(-count // _GROUP_SIZE)
    queries = np.minimum(np.arange(groups * _GROUP_SIZE), count - 1).reshape(groups, -1)
    # Numbering each group's nodes apart lets one `unique` find the keys of all groups.
    span = ancestry.max() + 1
    labelled = ancestry[queries] + span * np.arange(groups)[:, None, None]
    distinct, found = np.unique(labelled, return_inverse=True)
    group = distinct // span
    column = np.arange(len(distinct)) - np.searchsorted(group, group)
    keys = np.zeros((groups, column.max() + 1), dtype=np.int64)
    keys[group, column] = distinct % span
    allowed = np.zeros((groups, _GROUP_SIZE, keys.shape[1]), dtype=bool)
    np.put_along_axis(allowed, column[found].reshape(labelled.shape), True, axis=2)
    return _plan(device, queries, keys, allowed[:, None], np.arange(count))


def shared_length(first: Sequence[object], second: Sequence[object]) -> int:
    for index, (a, b) in enumerate(zip(first, second, strict=False)):
        if a != b:
            return index
    return min(len(first), len(second))


def _plan(device: torch.device, *arrays: np.ndarray) -> AttentionPlan:
    return AttentionPlan(*(_tensor(array, device) for array in arrays))


def _tensor(values: np.ndarray | list[int], device: torch.device) -> Tensor:
    return torch.from_numpy(np.asarray(values)).to(device)
