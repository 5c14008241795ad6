"""Why an item gave no template."""

from dataclasses import dataclass
from typing import Literal

Reason = Literal[
    "no_person",
    "no_pronoun",
    "other_owner",
    "uncertain_owner",
    "uncertain_role",
    "mixed_pronouns",
    "singular_they",
    "malformed_pronoun",
    "uncertain_name",
    "name_variant",
    "shared_name",
    "article_before_name",
    "verb_agreement",
    "bad_slot",
]


@dataclass(frozen=True)
class Dropped:
    id: str
    reason: Reason
    detail: str


class Unusable(Exception):
    """Raised by any step that cannot vouch for the item; it becomes a `Dropped`."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.reason: Reason = reason
        self.detail = detail
