import pytest
from hypothesis import given
from hypothesis import strategies as st

from namesake.errors import InputError
from namesake.items.read import Records
from namesake.reading.rows import Row

WORDS = ("red", "green", "blue")


def resolve(labels, choices=WORDS, base=None):
    return labels_of([{"choices": list(choices), "label": label} for label in labels], base)


def labels_of(records, base=None):
    rows = [Row("f", f"line {n}", {"question": "q", **r}) for n, r in enumerate(records, 1)]
    return [item.label for item in Records(rows, None).as_items(base).items]


@pytest.mark.parametrize(
    "labels",
    [
        ["A", "c"],
        ["(a)", "C."],
        ["answerA", "Option C"],
        [0, 2],
        [1, 3],
        [1.0, 3.0],
        ["1.0", "3,0"],
        ["1\n", "3\n"],
        ["red", "Blue"],
        ["A", "blue"],
    ],
)
def test_spellings_of_the_first_and_last_choice(labels):
    assert resolve(labels) == [0, 2]


@pytest.mark.parametrize("missing", [None, "", "NA", "NaN", -1])
def test_a_label_may_be_missing(missing, caplog):
    assert resolve([missing, "B"]) == [None, 1]
    assert "1 of 2 items have no label" in caplog.text


def test_a_choice_may_read_like_a_missing_label():
    assert resolve(["N/A", "None"], ("None", "N/A")) == [1, 0]


def test_numbers_that_fit_either_base_need_the_option():
    with pytest.raises(InputError, match=r"line 1: .*--label-base 0 or --label-base 1"):
        resolve([1, 2])
    assert resolve([1, 2], base=0) == [1, 2]
    assert resolve([1, 2], base=1) == [0, 1]


@pytest.mark.parametrize(
    ("labels", "base", "expected"), [("12", None, [0, 1]), ("02", None, [0, 2]), ("12", 0, [1, 2])]
)
def test_the_hugging_face_form_counts_from_one_unless_told(labels, base, expected):
    records = [{"answerA": "x", "answerB": "y", "answerC": "z", "label": n} for n in labels]
    assert labels_of(records, base) == expected


def test_a_number_that_is_also_a_choice_needs_the_option():
    with pytest.raises(InputError, match=r"both a position and the text.*--label-base"):
        resolve(["2"], ("2", "3", "4"))
    assert resolve(["2"], ("2", "3", "4"), base=1) == [1]


def test_a_column_that_can_only_be_text_is_text():
    assert resolve(["2", "4"], ("2", "3", "4")) == [0, 2]


@pytest.mark.parametrize(
    ("labels", "choices", "base", "message"),
    [
        ([0, 3], WORDS, None, "line 2: .*counts from 1.*line 1 counts from 0"),
        ([0], WORDS, 1, "none of the 3 choices"),
        ([3], WORDS, 0, "none of the 3 choices"),
        (["D"], WORDS, None, "none of the 3 choices"),
        (["1.5"], WORDS, None, "none of the 3 choices"),
        ([True], WORDS, 0, "none of the 3 choices"),
        (["A"], ("B", "A"), None, "both a position and the text"),
        (["red"], ("red", "red"), None, "more than one choice"),
    ],
)
def test_refusals(labels, choices, base, message):
    with pytest.raises(InputError, match=message):
        resolve(labels, choices, base)


def test_two_label_fields_must_agree():
    assert labels_of([{"choices": list(WORDS), "label": "B", "answer": "green"}]) == [1]
    with pytest.raises(InputError, match="disagree"):
        labels_of([{"choices": list(WORDS), "label": "B", "answer": "red"}])


@given(
    st.lists(st.tuples(st.permutations("0123"), st.integers(0, 3)), min_size=1, max_size=4),
    st.sampled_from(["from 0", "from 1", "text"]),
)
def test_labels_among_numeric_choices_are_read_right_or_refused(items, form):
    records = [
        {
            "choices": list(choices),
            "label": {"from 0": i, "from 1": i + 1, "text": choices[i]}[form],
        }
        for choices, i in items
    ]
    try:
        labels = labels_of(records)
    except InputError as error:
        assert "--label-base" in str(error)
    else:
        assert labels == [index for _, index in items]
