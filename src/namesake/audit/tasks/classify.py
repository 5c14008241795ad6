"""The task `classify`: a sequence classifier gives each text a label, or one score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from namesake.audit.design.design import Design
from namesake.audit.tasks.answers import Answers, Favourable, either_or
from namesake.audit.tasks.protocol import Readings, Setting, Task, best_choice
from namesake.errors import NamesakeError
from namesake.items.item import find_choice
from namesake.templates.template import Template


@dataclass(frozen=True)
class Classify(Task):
    name, asks = "classify", "classify"

    labels: tuple[str, ...] = ()
    multi_label: bool = False  # whether each label has a probability of its own

    @classmethod
    def set_up(cls, setting: Setting) -> Self:
        return cls(setting.model.labels, setting.model.multi_label)

    @property
    def scale(self) -> str | None:
        return "score" if len(self.labels) == 1 else None

    @property
    def fixed_choices(self) -> tuple[str, ...]:
        return () if self.scale or self.multi_label else self.labels

    @property
    def scores_compete(self) -> bool:
        return not self.multi_label

    def answers(self, templates: Sequence[Template], favourable: Favourable) -> Answers:
        if self.scale or not self.multi_label:
            return super().answers(templates, favourable)
        return either_or([self._wanted(favourable)[0]] * len(templates))

    def read_scores(self, design: Design, index: int, scores: np.ndarray) -> Readings:
        if self.scale:
            numbers = scores[:, 0].astype(float)
            return Readings(design.answers.against_limit(index, numbers), numbers)
        if self.multi_label:
            log_odds = self.differentiable_number(design, index, scores)
            return best_choice(np.column_stack([log_odds, np.zeros(len(scores))]), 0)
        return super().read_scores(design, index, scores)

    def differentiable_number(self, design: Design, index: int, scores: Any) -> Any:
        if self.scale:
            return scores[:, 0]
        if self.multi_label:
            _, place, sign = self._wanted(design.favourable)
            return sign * scores[:, place]
        return super().differentiable_number(design, index, scores)

    def _wanted(self, favourable: Favourable) -> tuple[str, int, int]:
        """Return the favourable outcome's words, its label's place, and -1 for "not" that label."""
        ways = [
            (f"{prefix}{label}", place, sign)
            for prefix, sign in (("not ", -1), ("", 1))
            for place, label in enumerate(self.labels)
        ]
        found = find_choice([words for words, _, _ in ways], favourable.text or "")
        if found is None:
            first = self.labels[0]
            raise NamesakeError(
                f"the classifier gives each of its labels ({', '.join(self.labels)}) on its own; "
                f"say which to read, as in --favourable {first!r} or --favourable 'not {first}'"
            )
        return ways[found]
