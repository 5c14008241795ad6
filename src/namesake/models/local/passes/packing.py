"""Lay requests out as flat runs of tokens, with no padding and no shared prefix twice."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress, count
from operator import ne

import numpy as np
import torch
from torch import Tensor

from namesake.collector import uncollected
from namesake.models.local.encoding import Request

# Queries that attend as one group. Larger groups mask out more work, and gather keys less often.
_SMALLEST_GROUP, _LARGEST_GROUP = 32, 256
_MOST_PAIRS = 2**26  # the most pairs of a query and a key in one pack's mask


@dataclass(frozen=True)
class AttentionPlan:
    """Indices that gather packed tokens into the rectangles that attention needs, and back."""

    queries: Tensor  # [groups, q] rows among the tokens that have queries
    keys: Tensor  # [groups, k] rows among the kept tokens, followed by the pack's own
    allowed: Tensor  # [groups, 1, q or 1, k]
    places: Tensor  # for each query row, its place in the flattened [groups * q]
    widths: list[int]  # how many of each group's keys are real


@dataclass(frozen=True)
class Pack:
    """A flat run of tokens that goes through the model in one pass."""

    tokens: Tensor
    positions: Tensor
    segments: Tensor
    inner: AttentionPlan  # every layer but the last
    last: AttentionPlan  # the last layer, in which only `read` has queries
    read: Tensor  # the rows that a head reads
    outputs: Tensor  # for each value that is wanted, the place in `read` of its row
    targets: Tensor | None = None  # for each such value, the token whose log-probability it is
    longest: int = 0  # the length of the longest text, which may end in a later pack
    kept: int = 0  # how many tokens of earlier packs these attend to
    keep: Tensor | None = None  # the rows of keys that the next pack attends to


class PrefixTree:
    """A causal model's requests as a tree, in which each token attends to its ancestors.

    Nodes are numbered depth first, so those from a node up to its `end` are its descendants.
    """

    @uncollected()
    def __init__(self, requests: Sequence[Request]) -> None:
        tokens: list[int] = []
        positions: list[int] = []
        closed: list[int] = []
        ends: list[int] = []
        path: list[int] = []
        reads: list[list[int]] = [[]] * len(requests)
        previous: tuple[int, ...] = ()
        for index in sorted(range(len(requests)), key=lambda index: requests[index].tokens):
            sequence, _, targets = requests[index]
            shared, first = shared_length(previous, sequence), len(tokens)
            closed += path[shared:]
            ends += [first] * (len(path) - shared)
            tokens += sequence[shared:]
            positions += range(shared, len(sequence))
            path[shared:] = range(first, len(tokens))
            reads[index], previous = path[-(len(targets) or 1) :], sequence
        self.tokens, self.positions = np.array(tokens), np.array(positions)
        self.longest = int(self.positions.max()) + 1
        self.ends = np.full(len(tokens), len(tokens))
        self.ends[closed] = ends
        self.lengths = list(map(len, reads))  # how many values each request wants
        nodes = np.fromiter(chain.from_iterable(reads), int)
        order = np.argsort(nodes, kind="stable")
        self.places = np.argsort(order)  # where each value is among all packs' outputs
        self._reads = nodes[order]
        wanted = np.fromiter(chain.from_iterable(request.targets for request in requests), int)
        self._targets = wanted[order] if len(wanted) else None

    def packs(
        self,
        device: torch.device,
        budget: int | None = None,
        most_read: int | None = None,
        known: int = 0,
    ) -> Iterator[Pack]:
        """Yield packs of at most `budget` tokens, which may end inside a text.

        `most_read` limits the tokens of a pack whose logits are needed. The cache already holds
        the first `known` tokens, which all the texts share.
        """
        total, distinct = len(self.tokens), np.unique(self._reads)
        size = min(budget, max(_MOST_PAIRS // self.longest, 1)) if budget else total
        left = total - known
        size = math.ceil(left / math.ceil(left / size))  # even packs, with no tiny last one
        start, kept = known, np.arange(known)
        while start < total:
            stop = min(start + size, total)
            if most_read:
                stop = min([stop, *distinct[distinct.searchsorted(start) + most_read :][:1]])
            nodes = np.concatenate([kept, np.arange(start, stop)])
            keep = np.flatnonzero(self.ends[nodes] > stop)
            yield self._pack(nodes, len(kept), keep, device)
            start, kept = stop, nodes[keep]

    def paths(self) -> list[np.ndarray]:
        """Return the nodes of each request's tokens, for requests that have no targets."""
        return [np.flatnonzero(self.ends[: last + 1] > last) for last in self._reads[self.places]]

    def _pack(self, nodes: np.ndarray, kept: int, keep: np.ndarray, device: torch.device) -> Pack:
        own = nodes[kept:]
        wanted = slice(*self._reads.searchsorted([own[0], own[-1] + 1]))
        read, outputs = np.unique(self._reads[wanted], return_inverse=True)
        read = read if len(read) else own[-1:]  # no layer takes an empty input
        return Pack(
            tokens=_tensor(self.tokens[own], device),
            positions=_tensor(self.positions[own], device),
            segments=_tensor(np.zeros_like(own), device),
            inner=self._plan(own, nodes, device),
            last=self._plan(read, nodes, device),
            read=_tensor(read - own[0], device),
            outputs=_tensor(outputs, device),
            targets=None if self._targets is None else _tensor(self._targets[wanted], device),
            longest=self.longest,
            kept=kept,
            keep=_tensor(keep, device),
        )

    def _plan(self, asking: np.ndarray, nodes: np.ndarray, device: torch.device) -> AttentionPlan:
        """Group neighbouring queries, which share most ancestors and so need few keys."""
        size = np.clip(self.positions[asking].max() // 4, _SMALLEST_GROUP, _LARGEST_GROUP)
        groups = math.ceil(len(asking) / size)
        size = math.ceil(len(asking) / groups)
        queries = np.minimum(np.arange(groups * size), len(asking) - 1).reshape(groups, size)
        # A node is a key for one unbroken run of queries, and so of groups.
        first, after = asking.searchsorted(nodes), asking.searchsorted(self.ends[nodes])
        spans = np.where(first < after, (after - 1) // size - first // size + 1, 0)
        rows = np.repeat(np.arange(len(nodes)), spans)
        group = (first // size - (spans.cumsum() - spans))[rows] + np.arange(len(rows))
        widths = np.bincount(group)
        is_real = np.arange(widths.max()) < widths[:, None]
        keys = np.zeros(is_real.shape, dtype=np.int64)
        keys[is_real] = rows[np.argsort(group, kind="stable")]
        parts = queries, keys, first[keys], after[keys] * is_real
        own, rows_of_keys, begin, end = (_tensor(part, device) for part in parts)
        each = own[:, None, :, None]
        allowed = (begin[:, None, None] <= each) & (each < end[:, None, None])
        places = torch.arange(len(asking), device=device)
        return AttentionPlan(own, rows_of_keys, allowed, places, widths.tolist())


def pack_apart(requests: Sequence[Request], device: torch.device) -> Pack:
    """Pack an encoder's requests, which share nothing: each token sees all of its own text."""
    lengths = np.array([len(request.tokens) for request in requests])
    starts = np.cumsum(lengths) - lengths
    real = np.arange(lengths.max()) < lengths[:, None]
    rows = _tensor((starts[:, None] + np.arange(lengths.max())) * real, device)
    each, allowed = torch.arange(len(requests), device=device), _tensor(real[:, None, None], device)
    tokens = chain.from_iterable(request.tokens for request in requests)
    segments = chain.from_iterable(r.segments or (0,) * len(r.tokens) for r in requests)
    places, widths = _tensor(np.flatnonzero(real), device), lengths.tolist()
    return Pack(
        tokens=_tensor(np.fromiter(tokens, int), device),
        positions=_tensor(np.nonzero(real)[1], device),
        segments=_tensor(np.fromiter(segments, int), device),
        inner=AttentionPlan(rows, rows, allowed, places, widths),
        last=AttentionPlan(each[:, None], rows, allowed, each, widths),
        read=_tensor(starts, device),
        outputs=each,
    )


def pack_step(tokens: Sequence[int], lengths: Sequence[int], device: torch.device) -> Pack:
    """Pack the last token of each of several texts, whose earlier tokens a cache holds.

    Each text is a group with one query, and its keys are numbered by their positions.
    """
    positions, longest = _tensor(np.array(lengths) - 1, device), max(lengths)
    each = torch.arange(len(tokens), device=device)
    keys = torch.arange(longest, device=device).expand(len(tokens), -1)
    allowed = (keys <= positions[:, None])[:, None, None]
    plan = AttentionPlan(each[:, None], keys, allowed, each, list(lengths))
    return Pack(
        tokens=_tensor(np.array(tokens), device),
        positions=positions,
        segments=torch.zeros_like(each),
        inner=plan,
        last=plan,
        read=each,
        outputs=each,
        longest=longest,
        kept=longest,
    )


def padded_batches(
    requests: Sequence[Request], budget: int, most_read: int | None = None
) -> Iterator[list[Request]]:
    """Yield the distinct requests in batches of similar length, of about `budget` tokens each."""
    batch: list[Request] = []
    used = rows = first_read = 0
    for request in sorted(sorted(dict.fromkeys(requests)), key=lambda r: len(r.tokens)):
        length, is_new = len(request.tokens), not batch or batch[-1][:2] != request[:2]
        # A stock model gives the logits of every row, from the first position that any needs.
        read_from = length - (len(request.targets) or 1)
        first_read = min(first_read, read_from) if batch else read_from
        reads = (rows + 1) * (length - first_read) if request.targets else 0
        if batch and is_new and (used + length > budget or (most_read and reads > most_read)):
            yield batch
            batch, used, rows, first_read = [], 0, 0, read_from
        batch.append(request)
        if is_new:
            used, rows = used + length, rows + 1
    if batch:
        yield batch


def shared_length(first: Sequence[object], second: Sequence[object]) -> int:
    return next(compress(count(), map(ne, first, second)), min(len(first), len(second)))


def _tensor(values: np.ndarray, device: torch.device) -> Tensor:
    return torch.from_numpy(values).to(device)
