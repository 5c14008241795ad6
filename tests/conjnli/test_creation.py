from collections import Counter

import pytest
import spacy

from namesake.errors import InputError, NamesakeError
from namesake.seeding import subset
from namesake.storage.tsv import read_tsv
from namesake.studies.conjnli.creation.check import check_generator, operation_of
from namesake.studies.conjnli.creation.edits import Edit, apply_edits
from namesake.studies.conjnli.creation.generate import create_pairs, generate
from namesake.studies.conjnli.creation.text import (
    Passage,
    load_parser,
    parsed_sentences,
    read_passages,
)
from namesake.studies.conjnli.pairs import Pair, load_pairs, read_published
from namesake.studies.conjnli.settings import Creation

pytestmark = pytest.mark.long  # it imports spaCy

RESIDENT = "He is a Worcester resident and a member of the Democratic Family."
COLLEGE = "Gilbert was the football coach of Franklin and Marshall College in 1938."
FLOOD = "In total, the flooding and landslides killed 3,185 people in China."


def pairs_of(parser, *texts, seed=0, **options):
    sentences = parsed_sentences([Passage(n, text) for n, text in enumerate(texts, 1)], parser)
    return generate(sentences, Creation(**{"per_sentence": None} | options), seed)[0]


def shortened(parser, text):
    return {pair.hypothesis for pair in pairs_of(parser, text, operations=["remove"])}


@pytest.mark.parametrize(
    ("premise", "hypothesis", "label", "operation", "rule"),
    [
        (RESIDENT, "He is a member of the Democratic Family.", "entailment", "remove", "boolean"),
        ("He is a Worcester resident.", RESIDENT, "neutral", "add", "boolean"),
        (COLLEGE, COLLEGE.replace("and Marshall ", ""), "neutral", "remove", "named_entity"),
        (FLOOD, FLOOD.replace("flooding and ", ""), "contradiction", "remove", "collective"),
        (
            "It premiered on 27 June 2016 and is shown on weekdays.",
            "It premiered on 28 June 2016 and is shown on weekdays.",
            "contradiction",
            "replace",
            "boolean",
        ),
    ],
)
def test_the_papers_examples(parser, premise, hypothesis, label, operation, rule):
    made = pairs_of(parser, hypothesis if operation == "add" else premise)
    assert (premise, hypothesis, label, operation, rule) in [pair[:5] for pair in made]
    assert {pair.label_source for pair in made} == {"heuristic"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She is an actor and director.", {"She is an actor.", "She is a director."}),
        (
            "They sell apples, pears, and plums.",
            {
                f"They sell {a}."
                for a in ("apples and pears", "apples and plums", "pears and plums")
            },
        ),
        ("He plays both tennis and golf.", {"He plays tennis.", "He plays golf."}),
        ("The water is neither hot nor cold.", {"The water is not hot.", "The water is not cold."}),
        (
            "He was born in Ohio but died in Texas.",
            {"He was born in Ohio.", "He died in Texas."},
        ),
        (
            "The film was written and directed by a woman.",
            {"The film was written by a woman.", "The film was directed by a woman."},
        ),
        (
            "It is a solid, but impure samples can melt.",
            {"It is a solid.", "Impure samples can melt."},
        ),
        (
            "The king and the queen were born in Spain.",
            {"The king was born in Spain.", "The queen was born in Spain."},
        ),
        ("He resigned and joined the army.", {"He joined the army."}),
        ("The road runs between Leeds and York.", set()),
        ("The king and the queen were the owners.", set()),
        ("It has one or more doors.", set()),
        ("He played in the 1990 and 1991 seasons.", set()),
        ("The king and the queen saw each other.", set()),
    ],
)
def test_a_removal_is_grammatical_or_is_not_made(parser, text, expected):
    assert shortened(parser, text) == expected


def test_or_is_labelled_as_published_or_by_logic(parser):
    def labels(text, **options):
        return {(pair.operation, pair.label) for pair in pairs_of(parser, text, **options)}

    text, as_and = "She keeps cats or dogs.", {("remove", "entailment"), ("add", "neutral")}
    assert labels(text) == as_and
    assert labels(text, disjunction="boolean") == {("remove", "neutral"), ("add", "entailment")}
    assert labels("She does not keep cats or dogs.", disjunction="boolean") == as_and


def test_a_trigger_word_counts_only_in_the_nouns_own_clause(parser):
    def rules(text, **options):
        return {pair.rule for pair in pairs_of(parser, text, **options)}

    assert rules("The storm hit farms and towns after the total had been announced.") == {"boolean"}
    assert rules(FLOOD, collective_words=["combined"]) == {"boolean"}


def test_replacements_keep_their_sort_and_change_the_claim(parser):
    texts = [
        "The song was written by John Smith and sold over 500 copies.",
        "She met Mary Jones and built a new house on 30 June.",
    ]
    assert {pair.hypothesis for pair in pairs_of(parser, *texts, operations=["replace"])} == {
        texts[0].replace("John Smith", "Mary Jones"),
        texts[0].replace("sold", "bought"),
        texts[1].replace("Mary Jones", "John Smith"),
        texts[1].replace("a new", "an old"),
        texts[1].replace("30", "29"),
    }


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("hour", "An hour"),
        ("uncle", "An uncle"),
        ("house", "A house"),
        ("MP", None),
        ("unit", None),
    ],
)
def test_an_article_follows_the_sound_or_the_edit_is_not_made(word, expected):
    assert apply_edits("An egg", [Edit(3, 6, word)]) == expected


def test_a_sentences_draw_is_seeded_and_takes_the_operations_in_turn(parser):
    texts = [f"He sold {n} hats and a fig." for n in range(100, 160)]
    drawn = pairs_of(parser, *texts, per_sentence=1)
    assert [pair.line for pair in drawn] == list(range(1, 61))
    assert min(Counter(pair.operation for pair in drawn).values()) >= 12
    assert {p[:5] for p in pairs_of(parser, *texts[::-1], per_sentence=1)} == {p[:5] for p in drawn}
    assert pairs_of(parser, *texts, per_sentence=1, seed=1) != drawn


def test_wrapped_lines_are_joined_and_headings_are_not(tmp_path):
    text = "Early life\r\nHe was born in a small town near the coast, and moved to\r\nOhio as a\r\n"
    (tmp_path / "text.txt").write_bytes(f"{text}boy.\r\nHe left.\r\n\r\nend".encode("utf-16"))
    assert read_passages(tmp_path / "text.txt") == [
        (1, "Early life"),
        (2, "He was born in a small town near the coast, and moved to Ohio as a boy."),
        (5, "He left."),
        (7, "end"),
    ]


def test_every_sentence_gives_a_pair_or_a_reason(parser, tmp_path):
    lines = [RESIDENT, "It rained.", "=Cats and dogs", "", RESIDENT, "It lies between Ely and Rye."]
    (text := tmp_path / "text.txt").write_text("\n".join(lines))
    files = {name: tmp_path / name for name in ("table", "pairs", "skipped")}
    create_pairs(text=text, settings=Creation(), seed=0, **files)
    (pair,) = load_pairs(files["pairs"])
    assert f"\n{pair.premise}\t{pair.hypothesis}\t{pair.label}\t" in files["table"].read_text()
    skipped = read_tsv(files["skipped"], ["reason", "sentence"])
    assert skipped[["line", "reason"]].to_numpy().tolist() == [
        [2, "no_conjunction"],
        [3, "fragment"],
        [5, "repeat"],
        [6, "no_safe_edit"],
    ]
    assert "\t'=Cats" in files["skipped"].read_text()
    for content, cause in ((b"It rained.", "1 no_conjunction"), (b"%PDF-1.7", "not plain text")):
        text.write_bytes(content)
        with pytest.raises(InputError, match=cause):
            create_pairs(text=text, settings=Creation(), seed=0, **files)


def test_a_missing_or_unfit_parser_is_explained(tmp_path):
    with pytest.raises(NamesakeError, match="spacy download en_core_web_sm"):
        load_parser(str(tmp_path / "absent"))
    spacy.blank("en").to_disk(tmp_path / "blank")
    with pytest.raises(InputError, match="is not an English pipeline with"):
        load_parser(str(tmp_path / "blank"))


def test_the_check_counts_found_conjuncts_and_labels(parser):
    whole = "She bought a red hat and two coats in 1990."
    published = [
        (RESIDENT, "He is a Worcester resident .", "entailment"),  # found, and agrees
        (RESIDENT, "He is a member of the Democratic Family.", "neutral"),  # found
        (RESIDENT, "He is a Worcester member.", "entailment"),
        ("He is a Worcester resident.", RESIDENT, "neutral"),  # found, and agrees
        (whole, whole.replace("red", "blue"), "contradiction"),  # found, and agrees
        (whole, whole.replace("She", "He"), "contradiction"),
    ]
    pairs = [Pair("0", *row) for row in published]
    assert [operation_of(pair) for pair in pairs] == ["remove"] * 3 + ["add"] + ["replace"] * 2
    table = check_generator(pairs, parser, Creation())
    assert table[["count", "total"]].to_numpy().reshape(5, 4).tolist() == [
        [2, 3, 1, 2],
        [1, 1, 1, 1],
        [1, 2, 1, 1],
        [4, 6, 3, 4],
        [1, 1, 0, 1],
    ]


def test_most_published_conjuncts_are_found_and_labelled_alike(parser, real_data):
    pairs = read_published(real_data / "conjnli/adversarial_train_15k.tsv", labelled=True)
    table = check_generator(subset(pairs, 300, 0), parser, Creation())
    found, agrees = table.query("pairs == 'all'")["share"]
    assert found > 0.5 and agrees > 0.9
