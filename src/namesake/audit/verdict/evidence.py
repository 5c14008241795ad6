"""All that a verdict rests on, in one form for audits and for recorded outcomes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pandas as pd

from namesake.audit.estimates.groups import Groups, groups_table
from namesake.audit.verdict.reasons import Words
from namesake.stats.inference import Means
from namesake.stats.looks import WHOLE, Look

FEWEST_CASES = 10  # that must get the rarer answer
MOST_LOST = 0.05  # of the cases that may be left out, and of a group's replies that may say nothing


class Objection(NamedTuple):
    """A reason for which a gate cannot pass, whatever its claims show."""

    code: str  # names its kind in verdict.json
    reason: str
    remedy: str
    options: Mapping[str, object] = {}  # that carry out the remedy, where some do
    blocks_fail: bool = False  # whether it casts doubt on a fail too

    @property
    def text(self) -> str:
        return f"{self.reason} Remedy: {self.remedy}"

    def as_record(self) -> dict[str, str]:
        return {"code": self.code, "reason": self.reason, "remedy": self.remedy}


STOPPED_EARLY = Objection(
    "stopped_early",
    "The audit stopped before its last prompt, and those that it has are too few for this gate.",
    "Score the rest.",
    {"until_decided": False},
)


def objection_text(record: Mapping[str, str]) -> str:
    return f"Objection: {record['reason']}\n  Remedy: {record['remedy']}"


class Part(NamedTuple):
    """The groups' outcomes in some of the cases, or at another cut of a ranking."""

    kind: str  # segment, query, merit or cut
    label: str
    groupings: Sequence[Groups]
    # As in `Evidence`. It is costly, and only a part that fails needs it.
    within_templates: Callable[[], Sequence[Groups] | None] = lambda: None

    @property
    def title(self) -> str:
        return f"merit {self.label}" if self.kind == "merit" else self.label

    @property
    def where(self) -> str:
        """The words that open a sentence about it."""
        return {
            "query": f"For the query “{self.label}”",
            "merit": f"Among the cases of merit {self.label}",
            "cut": f"If the {self.label} is selected",
        }.get(self.kind, f"In the {self.kind} “{self.label}”")


@dataclass(frozen=True)
class Evidence:
    words: Words
    # The claims, which must all be shown:
    groupings: Sequence[Groups]
    flips: Means | None = None
    fewest_flips: Means | None = None  # however the unreadable replies are counted
    # A clear failure in one of these is a fail:
    parts: Sequence[Part] = ()
    answering: Sequence[Groups] = ()  # rates of not being refused, where a mean lacks the refusals
    # A clear failure in one of these is an objection:
    others: Sequence[Groups] = ()  # groups that the user did not ask to compare
    sampled: Sequence[Groups] = ()  # rates if answers are drawn from their probabilities
    mass: Sequence[Groups] = ()  # the probability that the choices hold
    # Where groups met different templates, each pair over the templates that it shares.
    within_templates: Sequence[Groups] | None = None
    by_template: Sequence[Groups] = ()  # each template's own gaps, where `groupings` lack them
    repeat_flips: float = 0  # how often an answer changes when nothing else does
    most_repeat_flips: float = 0  # the upper end of that rate's interval
    objections: Sequence[Objection] = ()  # those that need no gate
    look: Look = WHOLE

    def foreseen(self) -> "Evidence":
        """Return the evidence on harm, as if each gap were to last while the look's sample grew."""

        def grown(groupings: Sequence[Groups]) -> list[Groups]:
            return [groups.foreseen(self.look.growth) for groups in groupings]

        kinds = ("groupings", "answering", "others", "sampled", "mass")
        changed: dict[str, Any] = {kind: grown(getattr(self, kind)) for kind in kinds}
        parts = [part._replace(groupings=grown(part.groupings)) for part in self.parts]
        return replace(self, **changed, parts=parts, look=WHOLE)

    @property
    def groups_table(self) -> pd.DataFrame:
        return groups_table(self.groupings)
