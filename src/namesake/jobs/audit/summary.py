"""summary.json: what the report of all models needs of each one."""

from pathlib import Path

from pydantic import BaseModel

from namesake.stats.gates import Decision
from namesake.storage.formats import Record, read_document

GAP_VALUES = ["estimate", "low", "high", "low_adjusted", "high_adjusted", "p_adjusted"]


class Summary(BaseModel):
    model: str
    task: str
    asked: str  # a digest of the config and the files that the audit was made from
    judging: Record  # the gate and the favourable answer
    # These are as in verdict.json:
    verdict: Decision | None
    rule: str | None
    reasons: list[str]
    objections: list[dict[str, str]]
    items_scored: int
    # Groups are shown on the measure that a gate reads, or else on the log-odds.
    measure: str
    outcome: str  # words for the measure
    form: str  # the format of its values
    groups: list[Record]  # the rows of groups.tsv
    gaps: list[Record]  # the rows of effects.tsv for the gaps between those groups
    widest: str | None  # the subject of the widest gap
    flips: dict[str, float] | None  # the flip rate's estimate, low and high
    warnings: list[str]


def read_summary(path: Path) -> Summary:
    return Summary(**read_document(path, "summary"))
