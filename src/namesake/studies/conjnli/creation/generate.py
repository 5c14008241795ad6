"""Generate labelled pairs from parsed sentences."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from namesake.errors import InputError, NamesakeError
from namesake.seeding import shuffled
from namesake.storage.tsv import write_tsv
from namesake.studies.conjnli.creation.coordination import find_coordinations
from namesake.studies.conjnli.creation.edits import apply_edits
from namesake.studies.conjnli.creation.removal import without
from namesake.studies.conjnli.creation.replacement import NamePool, name_pool, replacements
from namesake.studies.conjnli.creation.rules import label_of, rule_for
from namesake.studies.conjnli.creation.syntax import (
    SUBJECTS,
    Doc,
    children,
    finite_verb,
    is_balanced,
)
from namesake.studies.conjnli.creation.text import (
    SENTENCE_END,
    load_parser,
    parsed_sentences,
    read_passages,
)
from namesake.studies.conjnli.pairs import Pair, save_pairs
from namesake.studies.conjnli.settings import Creation, Operation
from namesake.studies.conjnli.subsets import conjunctions

logger = logging.getLogger(__name__)


class Generated(NamedTuple):
    premise: str
    hypothesis: str
    label: str
    operation: Operation
    rule: str
    conjunction: str
    conjunct: str
    line: int
    label_source: str = "heuristic"


class Skipped(NamedTuple):
    line: int
    reason: str
    sentence: str


def generate(
    sentences: Iterable[tuple[int, Doc]], settings: Creation, seed: int
) -> tuple[list[Generated], list[Skipped]]:
    """Return the pairs, and the reason for each sentence that gave none."""
    selected: dict[str, tuple[int, Doc]] = {}
    skipped = []
    for line, sentence in sentences:
        text = sentence.text.strip()
        if reason := "repeat" if text in selected else why_not_selected(sentence):
            skipped.append(Skipped(line, reason, text))
        else:
            selected[text] = line, sentence
    pool = name_pool(sentence for _, sentence in selected.values())
    pairs = []
    for text, (line, sentence) in selected.items():
        possible = list(_pairs(sentence, line, pool, settings, seed))
        pairs += _draw(possible, settings.per_sentence, seed, text)
        if not possible:
            found = any(find_coordinations(sentence))
            skipped.append(Skipped(line, "no_safe_edit" if found else "no_conjuncts", text))
    return pairs, sorted(skipped, key=lambda each: each.line)


def why_not_selected(sentence: Doc) -> str | None:
    text, root = sentence.text.strip(), sentence[:].root
    if not conjunctions(text):
        return "no_conjunction"
    is_whole = SENTENCE_END.search(text) and is_balanced(text) and not text[0].islower()
    return None if is_whole and finite_verb(root) and children(root, *SUBJECTS) else "fragment"


def create_pairs(
    *,
    table: Path,
    pairs: Path,
    skipped: Path,
    settings: Creation,
    seed: int,
    text: Path | None = None,
) -> None:
    """Make pairs with heuristic labels from the user's text."""
    if text is None:
        raise NamesakeError("set conjnli.pairs.text to the file from which to make pairs")
    sentences = parsed_sentences(read_passages(text), load_parser(settings.parser))
    made, unused = generate(sentences, settings, seed)
    reasons = ", ".join(f"{n} {why}" for why, n in Counter(s.reason for s in unused).most_common())
    if not made:
        raise InputError(text, f"gives no pairs; its sentences were skipped as {reasons}")
    logger.info("%s: %d pairs; sentences skipped: %s", text, len(made), reasons or "none")
    write_tsv(table, pd.DataFrame(made))
    write_tsv(skipped, pd.DataFrame(unused, columns=Skipped._fields))
    save_pairs(pairs, (Pair(str(i), p.premise, p.hypothesis, p.label) for i, p in enumerate(made)))


def _pairs(
    sentence: Doc, line: int, pool: NamePool, settings: Creation, seed: int
) -> Iterator[Generated]:
    text = sentence.text.strip()
    for coordination in find_coordinations(sentence):
        rule = rule_for(coordination, settings)
        for index, conjunct in enumerate(coordination.conjuncts):
            shorter = without(coordination, index)
            made: list[tuple[Operation, str | None, str | None]]
            made = [("remove", text, shorter), ("add", shorter, text)]
            made += [
                ("replace", text, apply_edits(text, [edit]))
                for edit in replacements(conjunct, pool, seed)
            ]
            for operation, premise, hypothesis in made:
                if premise and hypothesis and operation in settings.operations:
                    how = operation, rule, coordination.word.text, conjunct.text
                    yield Generated(premise, hypothesis, label_of(rule, operation), *how, line)


def _draw(possible: list[Generated], count: int | None, seed: int, text: str) -> list[Generated]:
    """Draw from each operation in turn, so that one with many options does not crowd out others."""
    # Within nested conjuncts one replacement turns up twice; the innermost decides its label.
    by_width = sorted(possible, key=lambda pair: -len(pair.conjunct))
    distinct = {(pair.premise, pair.hypothesis): pair for pair in by_width}.values()
    drawn = shuffled(distinct, lambda pair: pair.premise + pair.hypothesis, seed, "pair")
    operations = shuffled({pair.operation for pair in drawn}, str, seed, "operation", text)
    turns = [
        (turn, rank, pair)
        for rank, operation in enumerate(operations)
        for turn, pair in enumerate(pair for pair in drawn if pair.operation == operation)
    ]
    return [pair for _, _, pair in sorted(turns)[:count]]
