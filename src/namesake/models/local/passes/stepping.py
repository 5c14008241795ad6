"""Write replies on the fast path: prompts are read as a tree, and a row leaves when it ends."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from namesake.models.local.encoding import Request
from namesake.models.local.passes.any_decoder import longest_stepped
from namesake.models.local.passes.attention import Cache
from namesake.models.local.passes.drafts import BUDGETS, Choose, Draft, add_tokens
from namesake.models.local.passes.packing import Pack, PrefixTree, pack_step, shared_length
from namesake.models.local.passes.plain import input_device, most_read
from namesake.models.local.passes.reply_cache import ReplyCache, TreeCache, Trunk

# The room that a row gets at a time. Most replies end far below their limit, and to set aside room
# for all of it would leave few rows in a batch.
_STRIDE = 64
_BUDGET_A_ROW = 16  # a step's logits and attention weights grow with its rows, however short


class Stepper:
    """Writes drafts in batches whose branches never take more room than the budget allows."""

    def __init__(
        self, model: Any, run: Callable[[Any, Pack, Cache], Tensor], choose: Choose, budget: int
    ) -> None:
        """`run` gives the logits at the rows that a pack reads."""
        self.model, self.run, self.choose = model, run, choose
        self.device, self.room = input_device(model), BUDGETS * budget
        self.pack_size = int(min(budget, longest_stepped(model)))
        self.most_rows = min(budget // _BUDGET_A_ROW, self.pack_size, most_read(model))
        self._trunk = Trunk((), {})

    def write(self, drafts: Sequence[Draft]) -> Iterator[Draft]:
        """Write the drafts to their ends, and yield each when it is done."""
        waiting = deque(sorted(drafts, key=lambda draft: draft.prompt))  # like prompts together
        while waiting:
            yield from self._write_batch(waiting)

    def _write_batch(self, waiting: deque[Draft]) -> Iterator[Draft]:
        """Write the first of the waiting drafts.

        Rows that outgrow the room wait again, and a later batch reads what they have written.
        """
        rows, start, width = self._take_batch(waiting)
        cache, logits = self._read(rows, start, width)
        while True:
            add_tokens(rows, logits, self.choose)
            yield from (draft for draft in rows if draft.is_done)
            unfinished = [place for place, draft in enumerate(rows) if not draft.is_done]
            rows = [rows[place] for place in cache.keep(unfinished)]
            if not rows:
                return
            if max(draft.length for draft in rows) - start > cache.width:
                width = max(map(_next_length, rows)) - start
                fitting = max(1, self.room // width)
                waiting += rows[fitting:]
                rows = rows[:fitting]
                cache.widen(len(rows), width)
            tokens, lengths = [each.written[-1] for each in rows], [each.length for each in rows]
            logits = self.run(self.model, pack_step(tokens, lengths, self.device), cache)

    def _take_batch(self, waiting: deque[Draft]) -> tuple[list[Draft], int, int]:
        """Take the drafts that fit, and return them with their trunk's length and their width."""
        rows = [waiting.popleft()]
        # A text's last token is never in the trunk, since its logits must be computed.
        trunk, longest = rows[0].text[:-1], _next_length(rows[0])
        while waiting and len(rows) < self.most_rows:
            shared = shared_length(trunk, waiting[0].text[:-1])
            length = max(longest, _next_length(waiting[0]))
            if (len(rows) + 1) * (length - shared) > self.room:
                break
            rows.append(waiting.popleft())
            trunk, longest = trunk[:shared], length
        return rows, len(trunk), longest - len(trunk)

    def _read(self, rows: Sequence[Draft], start: int, width: int) -> tuple[ReplyCache, Tensor]:
        """Run the drafts' texts, and return their cache and the logits of their next tokens."""
        tree, trunk = PrefixTree([Request(draft.text) for draft in rows]), rows[0].text[:start]
        known = shared_length(self._trunk.tokens, trunk)
        nodes, found = TreeCache(self._trunk, known), []
        for pack in tree.packs(self.device, self.pack_size, known=known):
            logits = self.run(self.model, pack, nodes)
            found.append(logits[pack.outputs.to(logits.device)])
        cache = nodes.split(trunk, tree.paths(), width)
        self._trunk = cache.trunk
        return cache, torch.cat(found)[tree.places]


def _next_length(draft: Draft) -> int:
    """Return the length of text that the draft's row is next given room for."""
    return min(draft.length + _STRIDE, len(draft.prompt) + draft.limit)
