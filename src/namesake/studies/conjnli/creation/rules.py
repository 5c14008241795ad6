"""The label that an operation on a conjunct gets, and the rule that gives it."""

from namesake.studies.conjnli.creation.coordination import Coordination
from namesake.studies.conjnli.creation.syntax import children, clause_of
from namesake.studies.conjnli.settings import Creation, Operation

_LABELS: dict[str, dict[Operation, str]] = {
    "boolean": {"remove": "entailment", "add": "neutral", "replace": "contradiction"},
    "named_entity": {"remove": "neutral", "add": "neutral", "replace": "contradiction"},
    "collective": {"remove": "contradiction", "add": "contradiction", "replace": "contradiction"},
    "published_or": {"remove": "entailment", "add": "neutral", "replace": "neutral"},
    "boolean_or": {"remove": "neutral", "add": "entailment", "replace": "neutral"},
}


def label_of(rule: str, operation: Operation) -> str:
    return _LABELS[rule][operation]


def rule_for(coordination: Coordination, settings: Creation) -> str:
    word = coordination.word.text
    if coordination.in_name:
        return "named_entity"
    if word == "and" and _is_collective(coordination, settings.collective_words):
        return "collective"
    if word != "or":
        return "boolean"
    # "Not A or B" denies each, so by logic too a removal is entailed.
    is_denied = children(clause_of(coordination.heads[0]), "neg")
    return "published_or" if settings.disjunction == "published" or is_denied else "boolean_or"


def _is_collective(coordination: Coordination, words: list[str]) -> bool:
    """Return whether the conjuncts are nouns and one of `words` is elsewhere in their clause."""
    start, end = coordination.conjuncts[0].start, coordination.conjuncts[-1].end
    clause, triggers = clause_of(coordination.heads[0]), {word.lower() for word in words}
    return coordination.kind == "noun" and any(
        token.lower_ in triggers
        and token.pos_ != "PROPN"
        and not start <= token.i < end
        and clause_of(token) == clause
        for token in coordination.word.doc
    )
