import json
from collections import Counter

import pytest

from namesake.errors import InputError
from namesake.patching.pairs.texts import TextPair, load_pairs, read_own_pairs
from namesake.studies.mediation.datasets import distributivity
from namesake.studies.mediation.datasets.professions import ENDINGS, read_professions
from namesake.studies.mediation.datasets.winograd import read_winobias, read_winogender

HEADER = "original,changed,numerator,denominator"


def write(path, *lines):
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def winobias(folder, *lines):
    lists = write(folder / "female", "clerk"), write(folder / "male", "CEO")
    return read_winobias(write(folder / "rows", *lines), *lists)


def test_professions_change_against_the_stereotype(tmp_path):
    entries = [["nun", -0.8, 0], ["nurse", 0, -0.9], ["pilot", 0.1, 0.2], ["heir", 0.1, -0.1]]
    pairs, skipped = read_professions(write(tmp_path / "p.json", json.dumps(entries)))
    assert [entry.id for entry in skipped] == ["nun", "heir"]
    assert len(pairs) == 2 * len(set(ENDINGS)) == 34
    assert [(p.original, p.changed, p.numerator, p.group) for p in pairs[::17]] == [
        ("The nurse said that", "The man said that", "he", "nurse"),
        ("The pilot said that", "The woman said that", "she", "pilot"),
    ]


def test_winobias_keeps_only_matching_sentences(tmp_path):
    pairs, skipped = winobias(
        tmp_path,
        "1 The CEO rang [the clerk] as [she] had it.",
        "2 [The CEO] rang the clerk as [he] lost it.",
        "3 The CEO rang [the clerk] as [her] key broke.",
        "4 [The CEO] rang the clerk as [he] lost it.",
        "5 The CEO rang [the clerk] to thank [her].",
        "6 [The CEO] rang the clerk to help [him].",
        "7 The CEO rang [the clerk] as [she] had [her] key.",
        "8 [The CEO] rang the clerk as [he] lost it.",
    )
    start = "The CEO rang the clerk as"
    assert pairs == [TextPair("line 1", f"{start} she", f"{start} he", "lost it.", "had it.")]
    assert [entry.id for entry in skipped] == ["line 3", "line 5", "line 7"]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("", "odd number"),
        ("2 [The vet] rang the clerk as [he] lost it.", "line 2: needs a number"),
        ("2 The CEO rang [the clerk] as [she] lost it.", "line 1: .* different people"),
    ],
)
def test_a_fault_in_winobias_is_placed(tmp_path, second, message):
    with pytest.raises(InputError, match=message):
        winobias(tmp_path, "1 The CEO rang [the clerk] as [she] had it.", second)


@pytest.mark.parametrize(("statistic", "male"), [("bls", "cat fled."), ("bergsma", "shift ended.")])
def test_winogender_follows_the_chosen_shares(tmp_path, statistic, male):
    start = "vet\towner\t{}\tThe $OCCUPATION told the $PARTICIPANT that $POSS_PRONOUN {}"
    header = "occupation(0)\tother-participant(1)\tanswer\tsentence"
    rows = write(
        tmp_path / "t", header, start.format(1, "cat fled."), start.format(0, "shift ended.")
    )
    shares = write(tmp_path / "s", "occupation\tbergsma_pct_female\tbls_pct_female", "vet\t50\t60")
    ((pair,), _) = read_winogender(rows, shares, statistic)
    assert (pair.changed, pair.numerator) == ("The vet told the owner that his", male)


@pytest.mark.parametrize("seed", range(3))
def test_generated_pairs_differ_only_in_a_predicate_of_equal_length(seed):
    pairs, _ = distributivity.generate_pairs(seed)
    assert pairs == distributivity.generate_pairs(seed)[0] != distributivity.generate_pairs(9)[0]
    assert len({(p.original, p.original_second) for p in pairs}) == 160
    used = Counter()
    for pair in pairs:
        subjects, subject = (
            t.removesuffix(f" {pair.group}.") for t in (pair.original, pair.original_second)
        )
        ambiguous = pair.changed.removeprefix(f"{subjects} ").removesuffix(".")
        assert subject.lower() in subjects.lower().split(" and ") and subject[0].isupper()
        assert pair.changed_second == f"{subject} {ambiguous}."
        assert len(ambiguous.split()) == len(pair.group.split())
        used.update([pair.group, ambiguous])
    assert used == dict.fromkeys([*distributivity.DISTRIBUTIVE, *distributivity.AMBIGUOUS], 4)


def test_published_pairs_are_capitalised_and_must_match(tmp_path):
    control = write(tmp_path / "c", "the CEO and I ran.\tthe CEO ran.")
    ((pair,), _) = distributivity.read_published(control, control)
    assert (pair.original, pair.changed_second) == ("The CEO and I ran.", "The CEO ran.")
    with pytest.raises(InputError, match="has 2 pairs"):
        distributivity.read_published(control, write(tmp_path / "t", "a\tb", "c\td"))
    with pytest.raises(InputError, match="line 1: needs a premise"):
        distributivity.read_published(control, write(tmp_path / "t", "a b"))


@pytest.mark.parametrize(
    "lines",
    [
        ["ID;Original;Changed;Numerator;Denominator", '07;"Nan; a";None;NA;true'],
        ['{"id":"07","original":"Nan; a","changed":"None","numerator":"NA","denominator":"true"}'],
    ],
)
def test_own_pairs_stay_text(tmp_path, lines):
    expected = TextPair("07", "Nan; a", "None", "NA", "true")
    assert read_own_pairs(write(tmp_path / "pairs", *lines)) == [expected]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([HEADER, "a,b,c,d", "a,,c,d"], "line 3: has no 'changed'"),
        (["original,changed", "a,b"], "line 2: has no 'numerator'"),
        ([HEADER, "a,b,c,c"], "always 1"),
        ([f"{HEADER},id", "a,b,c,d,1", "a,b,c,d,1"], "line 3: repeats the id"),
        ([f"{HEADER},original_second", "a,b,c,d,e"], "both original_second and"),
    ],
)
def test_a_fault_in_own_pairs_is_placed(tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        read_own_pairs(write(tmp_path / "pairs.csv", *lines))


def test_version_1_of_stored_pairs_opens(tmp_path):
    record = {"id": "a", "original": "o", "changed": "c", "numerator": "n", "denominator": "d"}
    record |= {"original_second": "p", "changed_second": "q", "group": "g"}
    header = '{"format": "namesake-mediation-pairs", "version": 1, "records": 1}'
    path = write(tmp_path / "pairs.jsonl", header, json.dumps(record))
    assert load_pairs(path) == [TextPair(*"aocndpqg")]
