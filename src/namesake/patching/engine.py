"""The mediation engine: record a pair's two runs, then patch one from the other."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from namesake.errors import NamesakeError
from namesake.models.local.encoding import Request
from namesake.models.local.families import family_of, stock_layers, why_no_family
from namesake.models.local.passes.checking import check_against_plain
from namesake.models.local.passes.products import fast_products
from namesake.patching.forward.patcher import Patcher, first_mediator, live_rows
from namesake.patching.forward.plain import Forward, PlainRunner
from namesake.patching.forward.recorder import Recorder
from namesake.patching.forward.traces import Trace
from namesake.patching.mediators import Patch, Shape, Site
from namesake.patching.pairs.runs import Pair

logger = logging.getLogger(__name__)

_ENCODER_HEADS = ("ForMultipleChoice", "ForSequenceClassification", "ForMaskedLM")
_ROW_BUDGETS = {"cpu": 1024, "other": 16384}


class Engine:
    """Patches a model, by the fast pass if its family is known and by hooks otherwise.

    >>> engine = Engine(model)
    >>> (trace,) = engine.traces([pair])
    >>> trace.log_y  # of the original input and of the changed one
    >>> engine.patched(trace, [[Mediator("head", layer=3, units=0)]], into=ORIGINAL)
    """

    def __init__(
        self, model: Any, row_budget: int | None = None, forward: Forward | None = None
    ) -> None:
        """`forward` gives the scores, where they are not the model's logits."""
        self.model = model.eval()
        self.row_budget = row_budget or _ROW_BUDGETS.get(model.device.type, _ROW_BUDGETS["other"])
        self.fallback_reason = why_no_family(model, _ENCODER_HEADS)
        config = model.config if model.config.is_encoder_decoder else model.config.get_text_config()
        heads = getattr(config, "num_attention_heads", 0)
        self.shape = Shape(len(stock_layers(model)), heads, config.hidden_size)
        if not self.shape.layers:
            raise NamesakeError(f"the layers of a {type(model).__name__} cannot be told apart")
        self.plain = PlainRunner(model, self.shape, not self.fallback_reason, forward)
        self.sites = {site for site, _ in self.plain.hooks}
        self._checked = False
        if self.fallback_reason:
            logger.info("Each patch takes a full pass, since %s.", self.fallback_reason)
        else:
            self.sites.add("head")

    def head_site(self, pairs: Iterable[Pair]) -> Site:
        """Return the site of the heads: their attention weights, as in the papers, if possible."""
        if "head" in self.sites and all(pair.is_aligned for pair in pairs):
            return "head"
        if "head_output" not in self.sites:
            raise NamesakeError(f"the heads of a {type(self.model).__name__} cannot be told apart")
        logger.warning("The heads' outputs are patched, since their attention weights cannot be.")
        return "head_output"

    def can_move_tokens(self, pair: Pair) -> bool:
        return not self._needs_plain(pair) or self.plain.obeys_positions(pair)

    def traces(
        self,
        pairs: Iterable[Pair],
        gradients: bool = False,
        absolute: bool = False,
        weights: bool = True,
    ) -> Iterator[Trace]:
        """Yield each pair's trace, in order.

        With `absolute`, scores of tokens are true log-probabilities. Without `weights`, the site
        `head` is not recorded, which saves memory on long texts.
        """
        for batch in self._batches(pairs):
            if any(map(self._needs_plain, batch)):
                traces = [self.plain.trace(pair, gradients, weights) for pair in batch]
            else:
                with fast_products(self.model):
                    recorder = Recorder(family_of(self.model), batch, weights)
                    traces = recorder.traces(gradients, absolute)
                self._check_once(traces[0])
            for trace in traces:
                _check_finite(trace.pair, trace.log_y)
                yield trace

    def patched(self, trace: Trace, patches: Sequence[Patch], into: int) -> np.ndarray:
        """Return log y of the run `into` under each patch, taking values from the other run."""
        pair = trace.pair
        for patch in patches:
            for mediator in patch:
                mediator.check(self.shape)
        order = [index for index, patch in enumerate(patches) if patch]
        order.sort(key=lambda index: first_mediator(patches[index]).depth)
        live = len(pair.rows) if self._needs_plain(pair) else int(live_rows(pair, patches).sum())
        # Rows that are not run still hold keys and values.
        size = max(1, self.row_budget // max(live, len(pair.rows) // 4, 1))
        log_y = np.full(len(patches), trace.log_y[into])
        for indices in np.array_split(order, -(-len(order) // size)) if order else ():
            batch = [patches[index] for index in indices]
            if self._needs_plain(pair):
                log_y[indices] = self.plain.log_y(trace, batch, into)
            else:
                family = family_of(self.model)
                with fast_products(self.model):
                    log_y[indices] = Patcher(family, self.shape, trace, batch, into).log_y()
        _check_finite(pair, log_y)
        return log_y

    def _needs_plain(self, pair: Pair) -> bool:
        """Return whether the pair needs hooks. The fast pass knows no sliding window."""
        window = getattr(self.model.config, "sliding_window", None) or float("inf")
        return bool(self.fallback_reason) or max(map(len, pair.sequences)) > window

    def _batches(self, pairs: Iterable[Pair]) -> Iterator[list[Pair]]:
        batch: list[Pair] = []
        longest = 0
        for pair in pairs:
            longest = max(longest, len(pair.rows))
            # A trace holds every layer's states, so it gets half the rows that patching does.
            is_full = 4 * longest * (len(batch) + 1) > self.row_budget
            if batch and (is_full or self._needs_plain(pair) != self._needs_plain(batch[0])):
                yield batch
                batch, longest = [], len(pair.rows)
            batch.append(pair)
        if batch:
            yield batch

    def _check_once(self, trace: Trace) -> None:
        """Guard against a variant of a known family that the fast pass does not follow."""
        if self._checked:
            return
        self._checked = True
        pair = trace.pair
        tokens = tuple(pair.inputs[0, list(pair.sequences[0]), 0].tolist())
        request = Request(tokens, targets=max(pair.response.targets, key=len, default=()))
        plain = self.plain.trace(pair, gradients=False, weights=False)
        check_against_plain(self.model, request, trace.log_y, plain.log_y)


def _check_finite(pair: Pair, log_y: np.ndarray) -> None:
    if not np.isfinite(log_y).all():
        raise NamesakeError(f"pair {pair.id}: the model's response is not finite; use float32")
