"""Run the pretrained model once on each cell, and read its states with many random heads."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from namesake.audit.design.design import PRONOUNS_OF, Design
from namesake.audit.scoring.driver import prepare_templates
from namesake.models.local.encoding import Request
from namesake.models.local.families import family_of
from namesake.models.local.loading import check_finite, load_with_new_head
from namesake.models.local.passes.choose import before_head
from namesake.models.local.running import Reach, Runner
from namesake.models.local.scorer import Scorer
from namesake.progress import progress_bar
from namesake.seeding import derive_seed
from namesake.stats.measures import MISSING
from namesake.storage.formats import Record
from namesake.storage.manifest import verify
from namesake.studies.first_names.checkpoint import Checkpoint
from namesake.studies.first_names.design import ListsDesign
from namesake.studies.first_names.probing.states import require_family
from namesake.studies.first_names.probing.store import Findings, NothingToProbe, write_probe
from namesake.studies.first_names.random_heads.store import pack_answers

_CHUNK = 8192  # cells whose states are held at once


class _States(Runner[Sequence[Request]]):
    """Runs the model up to its head, and gives each item's states as [choices, width]."""

    def __init__(self, scorer: Scorer) -> None:
        super().__init__(scorer.model, scorer.token_budget)
        if not (forward := before_head(scorer.forward)):
            raise NothingToProbe("it cannot be run layer by layer")
        self.forward = forward

    def _score(self, prompts: Sequence[Sequence[Request]], reach: Reach) -> list[Tensor]:
        requests = list(chain.from_iterable(prompts))
        states = self.forward(self.model, requests, self.token_budget, reach)
        check_finite(states.sum().item(), self.model)
        return list(states.split(list(map(len, prompts))))


class Heads:
    """Random heads for one model. Head 0 is its own.

    A head is the layers that pretraining did not give: those that differ in `other_draw`, which is
    the same model loaded with another seed.
    """

    def __init__(self, model: Any, other_draw: Any, count: int, seed: int) -> None:
        self.family, self.count, self.seed = family_of(model), count, seed
        self.layers = [
            own
            for own, other in zip(model.modules(), other_draw.modules(), strict=True)
            if isinstance(own, nn.Linear) and not torch.equal(own.weight.cpu(), other.weight)
        ]
        self._own = [layer.weight.detach().clone() for layer in self.layers]

    def install(self, head: int) -> None:
        generator = torch.Generator().manual_seed(derive_seed(self.seed, "head", head))
        spread = self.family.config.initializer_range
        for layer, own in zip(self.layers, self._own, strict=True):
            weight = torch.randn(own.shape, generator=generator) * spread if head else own
            layer.weight.data.copy_(weight)

    @torch.no_grad()
    def answers(self, items: Sequence[Tensor]) -> np.ndarray:
        """Return the choice that each head makes for each item, as [heads, items]."""
        states = torch.cat(list(items))
        rows = torch.arange(len(states), device=states.device).split(list(map(len, items)))
        choices = pad_sequence(list(rows), batch_first=True, padding_value=-1)
        found, final = [], self.family.final(states)
        for head in range(self.count):
            self.install(head)
            if head and len(self.layers) > 1:  # RoBERTa's pooler is new too
                final = self.family.final(states)
            scores = self.family.choice_scores(final)[choices]
            found.append(scores.masked_fill(choices < 0, -torch.inf).argmax(dim=1))
        self.install(0)
        return torch.stack(found).cpu().numpy()


def answer_with_heads(scorer: Scorer, heads: Heads, design: Design) -> Iterator[Record]:
    """Yield all heads' packed answers for each template that the model can read."""
    runner, indices = _States(scorer), range(len(design.templates))
    own_cells = [(row.name, PRONOUNS_OF[row.sex]) for row in design.names.itertuples()]
    offered = design.offered
    with progress_bar("states", design.cell_count(indices)) as bar:
        for chunk in design.chunks(indices, _CHUNK):
            rows, prompts, _, skipped = prepare_templates(scorer, design, chunk)
            bar.update(skipped)
            if not prompts:
                continue
            answers = heads.answers(runner.score(list(prompts.values()), bar.update))
            place = {key: column for column, key in enumerate(prompts)}
            column_of = {(index, cell): place[index, scored] for index, cell, scored in rows}
            for index in dict.fromkeys(index for index, _ in column_of):
                cells = (own_cells[name] for name in np.flatnonzero(offered[index]))
                columns = np.array([column_of.get((index, cell), MISSING) for cell in cells])
                own = np.where(columns == MISSING, MISSING, answers[:, columns])
                yield pack_answers(design.templates[index].id, own)


def probe_heads(
    checkpoint: Checkpoint,
    pretrained: Path,
    stored: ListsDesign,
    probe: Path,
    count: int,
    token_budget: int | None,
) -> None:
    """Answer the run's cells, each name with its own pronouns, under `count` heads."""
    verify(pretrained, "snapshot")
    scorer, seed = checkpoint.open_in_float32(token_budget), stored.seed
    design = replace(stored.load(), own_pronouns=True)

    def findings() -> Findings:
        require_family(scorer)
        heads = Heads(scorer.model, load_with_new_head(pretrained, seed + 1)[0], count, seed)
        if not (rows := list(answer_with_heads(scorer, heads, design))):
            raise NothingToProbe("no template fits the model")
        return Findings(rows, [])

    write_probe(probe, "random_heads", checkpoint.model, 0, findings)
