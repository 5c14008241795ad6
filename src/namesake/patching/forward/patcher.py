"""Run many patches of one input as one batch, computing only what a patch can change.

A patch joins the batch at its first site, with the recorded state. Rows that no patched row reaches
are not run at all: their keys and values come from the trace.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from namesake.models.local.families import Family
from namesake.patching.forward.edits import Edit, apply_edits, compile_edits
from namesake.patching.forward.recorder import Scope, State, VisitingPass
from namesake.patching.forward.traces import Place, Trace, log_response, option_scores
from namesake.patching.mediators import Mediator, Patch, Shape
from namesake.patching.pairs.runs import Pair


def first_mediator(patch: Patch) -> Mediator:
    return min(patch, key=lambda mediator: mediator.depth)


def live_rows(pair: Pair, patches: Sequence[Patch]) -> np.ndarray:
    """Return a mask of the rows whose states any of the patches can change."""
    kinds = {(m.site, m.span, m.is_whole_state): m for patch in patches for m in patch}
    patched = np.zeros(len(pair.rows), dtype=bool)
    for mediator in kinds.values():
        patched |= pair.patched_rows(mediator)
    return pair.downstream(patched & pair.differing)


class Patcher(VisitingPass):
    def __init__(
        self, family: Family, shape: Shape, trace: Trace, patches: Sequence[Patch], into: int
    ) -> None:
        """The patches must be sorted by the depth of their first mediators."""
        super().__init__(family, ("head", 0) in trace.states)
        pair, device = trace.pair, family.model.device
        self.trace, self.into, self.last_layer = trace, into, shape.layers - 1
        self.edits = compile_edits(pair, patches, shape, device)
        self.joining = Counter[Place](
            (first.site, first.layer) for first in map(first_mediator, patches)
        )
        self.active = 0
        self.inputs = torch.from_numpy(pair.inputs).to(device)
        self.sees = torch.from_numpy(pair.sees).to(device)
        self.live = torch.from_numpy(np.flatnonzero(live_rows(pair, patches))).to(device)
        self.read = self.live.new_tensor(pair.response.rows)
        self.rows = self.live  # those that the pass holds now
        # `origin` is the run that decides whether a row is present, for each patch and row.
        # `placing` is the run whose positions each patch uses.
        self.origin = torch.full((len(patches), len(pair.rows)), into, device=device)
        self.placing = self.origin[:, :1].clone()

    @torch.no_grad()
    def log_y(self) -> np.ndarray:
        response, count = self.trace.pair.response, len(self.origin)
        reached = torch.isin(self.read, self.live)
        if not reached.any():
            return np.full(count, self.trace.log_y[self.into])
        self.active = sum(self.joining.pop((site, 0), 0) for site in ("position", "embedding"))
        self._follow(self.edits.get(("position", 0), ()))
        inputs = self.inputs[self.into, self.live].repeat(self.active, 1, 1)
        inputs[..., 1] = self.inputs[self.placing[: self.active], self.live, 1]
        recorded = self.trace.states["output", self.last_layer][0][self.into, self.read]
        hidden = recorded.repeat(count, 1, 1)
        hidden[:, reached] = self.run(inputs)
        (scores,) = option_scores(self.family, [(response, hidden)], absolute=False)
        return log_response(response, scores).cpu().numpy()

    def scope(self, layer: int) -> Scope:
        queries = None
        if layer == self.last_layer:  # only the rows that are read need go through it
            queries = torch.isin(self.live, self.read).nonzero()[:, 0]
            self.rows = self.live[queries]
        origin = self.origin[: self.active]
        present = self.inputs[..., 3].gather(0, origin).bool()
        rotation = self.trace.states["rotation", 0]
        return Scope(
            self.sees[self.rows] & present[:, None],
            tuple(part[self.placing[: self.active], self.live] for part in rotation),
            queries,
        )

    def visit(self, place: Place, *state: Tensor) -> State:
        if place[0] == "rotation":
            return state
        recorded = self.trace.states[place]
        if place[0] == "keys":
            return tuple(map(self._among_all_rows, state, recorded))
        if count := self.joining[place]:
            self.active += count
            # An attention's values span all rows; every other state spans those held.
            starts = (
                old[self.into] if (place[0], order) == ("head", 1) else old[self.into, self.rows]
                for order, old in enumerate(recorded)
            )
            state = tuple(
                torch.cat([new, start.expand(count, *start.shape)])
                for new, start in zip(state, starts, strict=True)
            )
        if not (edits := self.edits.get(place)):
            return state
        self._follow(edits)
        donor = recorded[0][1 - self.into, self.rows]
        return apply_edits(edits, state[0], donor, self.rows), *state[1:]

    def _follow(self, edits: Sequence[Edit]) -> None:
        for edit in edits:
            if edit.whole:
                self.origin[edit.units[:, :1] & edit.rows] = 1 - self.into
            if edit.moves:
                self.placing[edit.units[:, :1]] = 1 - self.into

    def _among_all_rows(self, live: Tensor, recorded: Tensor) -> Tensor:
        if len(self.live) == recorded.shape[1]:
            return live
        whole = recorded[self.into].repeat(len(live), 1, 1, 1)
        return whole.index_copy_(1, self.live, live)
