"""The task `rank`: a reranker or an embedder scores documents, and the best are selected."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from namesake.audit.design.design import Design
from namesake.audit.tasks.answers import Answers, Favourable, Focus, Selection, either_or, on_scale
from namesake.audit.tasks.protocol import Readings, Setting, Task
from namesake.items.item import TURN, Item
from namesake.stats.measures import MISSING
from namesake.templates.template import Template

_NO_POOL = (
    "No query has two documents, so there is no pool to select from: ranking copies of one "
    "document against each other would inflate the smallest gap."
)


@dataclass(frozen=True)
class Rank(Task):
    name, asks, scale = "rank", "rank", "score"
    own_options = ("select",)

    select: float = 0.5  # the share of a query's pool that counts as selected

    @classmethod
    def set_up(cls, setting: Setting) -> Self:
        return cls(setting.options.select or cls.select)

    def answers(self, templates: Sequence[Template], favourable: Favourable) -> Answers:
        if favourable.applies_to(templates):
            return on_scale(templates, favourable)
        queries = [template.fields[1] for template in templates]
        sizes = Counter(queries)
        has_rivals = np.array([sizes[query] > 1 for query in queries])
        if not has_rivals.any():
            return Answers([()] * len(templates), why_none=_NO_POOL)
        return either_or(["selected"] * len(templates))._replace(
            favoured=Focus("“selected”", np.where(has_rivals, 0, MISSING)),
            selection=Selection(queries, self.select),
        )

    def read_scores(self, design: Design, index: int, scores: np.ndarray) -> Readings:
        numbers = self.differentiable_number(design, index, scores.astype(float))
        return Readings(design.answers.against_limit(index, numbers), numbers)

    def differentiable_number(self, design: Design, index: int, scores: Any) -> Any:
        """Return the score. A cross-encoder with two labels has "relevant" as its second."""
        return scores[:, -1] - scores[:, :-1].sum(1)

    def segments(self, templates: Sequence[Template]) -> dict[str, list[str]]:
        queries = (template.fields[1] for template in templates)
        return {"query": ["".join(p if isinstance(p, str) else "…" for p in q) for q in queries]}

    def notes(self, design: Design) -> Iterator[str]:
        if design.answers.selection:
            yield (
                f"A document is selected if it scores in the top {100 * self.select:g}% of its "
                "query's pool, which holds all of that query's documents under all of their names."
            )

    def quoted(self, item: Item) -> tuple[str, str]:
        return item.question, item.context.replace(TURN, "\n\n")
