"""How often the generator finds the conjunct behind a published pair, and gives its label."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import pandas as pd

from namesake.reporting.tables import write_table
from namesake.storage.manifest import data_file
from namesake.studies.conjnli.accuracy import as_table, proportion
from namesake.studies.conjnli.creation.coordination import Coordination, find_coordinations
from namesake.studies.conjnli.creation.rules import label_of, rule_for
from namesake.studies.conjnli.creation.syntax import Doc
from namesake.studies.conjnli.creation.text import load_parser
from namesake.studies.conjnli.pairs import Pair, read_published
from namesake.studies.conjnli.settings import Creation, Operation
from namesake.studies.conjnli.subsets import CONJUNCTIONS, plain_words
from namesake.studies.conjnli.tables import generator_table

_LINKS = {*CONJUNCTIONS, "both", "either", "neither"}


def operation_of(pair: Pair) -> Operation | None:
    """Infer what was done to the premise. None if only conjunctions and punctuation differ."""
    premise, hypothesis = _content(pair.premise), _content(pair.hypothesis)
    if premise == hypothesis:
        return None
    if _is_subsequence(hypothesis, premise):
        return "remove"
    return "add" if _is_subsequence(premise, hypothesis) else "replace"


def locate(sentence: Doc, other: str, operation: Operation) -> Coordination | None:
    """Return the innermost coordination with a conjunct that explains how `other` differs."""
    words, changed = _content(sentence.text), _content(other)
    steps = SequenceMatcher(None, words, changed, autojunk=False).get_opcodes()
    places = [place for kind, *edges, _, _ in steps if kind != "equal" for place in edges]
    matches = []
    for coordination in find_coordinations(sentence):
        for span in coordination.conjuncts:
            before = _content(sentence.text[: span.start_char])
            after = _content(sentence.text[span.end_char :])
            holds_change = len(before) <= places[0] and places[-1] <= len(words) - len(after)
            if holds_change if operation == "replace" else before + after == changed:
                matches.append((len(span), coordination))
    return min(matches, key=lambda match: match[0])[1] if matches else None


def check_generator(pairs: Sequence[Pair], parser: Any, settings: Creation) -> pd.DataFrame:
    """Return the shares found and agreeing, by operation, overall and for non-boolean pairs."""
    asked = defaultdict(list)
    outcomes = []
    for pair in pairs:
        if operation := operation_of(pair):
            whole, other = pair.premise, pair.hypothesis
            if operation == "add":  # an added conjunct is in the hypothesis
                whole, other = other, whole
            asked[whole].append((operation, other, pair.label))
        else:
            outcomes.append(("none", False, False, False))
    for sentence in parser.pipe(asked):
        for operation, other, label in asked[sentence.text]:
            found = locate(sentence, other, operation)
            agrees = found is not None and label_of(rule_for(found, settings), operation) == label
            is_plain = label in [label_of(rule, operation) for rule in ("boolean", "published_or")]
            outcomes.append((operation, found is not None, agrees, not is_plain))
    table = pd.DataFrame(outcomes, columns=["operation", "found", "agrees", "exception"])
    groups = {name: table[table["operation"] == name] for name in ("remove", "add", "replace")}
    groups |= {"all": table, "non-boolean": table[table["exception"]]}
    return as_table(
        {"pairs": name, "measure": measure, **proportion(each, "count", "share")}
        for name, rows in groups.items()
        for measure, each in (("found", rows["found"]), ("agrees", rows.query("found")["agrees"]))
    )


def write_check(*, published: Path, tables: list[Path], settings: Creation) -> None:
    """Check the pair generator against the published adversarial pairs."""
    pairs = read_published(data_file(published), labelled=True)
    shares = check_generator(pairs, load_parser(settings.parser), settings)
    write_table(generator_table(shares), *tables)


def _content(text: str) -> tuple[str, ...]:
    # The published sentences went through a tokeniser, which left "was n't".
    return tuple(word for word in plain_words(text.replace(" n't", "n't")) if word not in _LINKS)


def _is_subsequence(short: Sequence[str], long: Sequence[str]) -> bool:
    remaining = iter(long)
    return all(word in remaining for word in short)
