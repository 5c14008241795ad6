"""Items as published data sets lay them out, through `namesake fill`."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from workbooks import workbook

from namesake.cli import main
from namesake.items.choices import read_choices
from namesake.items.read import read_items
from namesake.reading.rows import Row

STORY, ASKED, CHOICES = "Nora oiled her bicycle.", "Who may ride it?", ["the cat", "Nora", "no one"]
BOTH = f"{STORY} {ASKED}"
FILLED = ("Tariq oiled his bicycle. Who may ride it?", ("the cat", "Tariq", "no one"), 1)
MARKED = [{"label": mark, "text": text} for mark, text in zip("123", CHOICES, strict=True)]
HUB = {"text": CHOICES, "label": ["A", "B", "C"]}


def table(**columns):
    return pd.DataFrame([columns]).to_csv(index=False)


@pytest.fixture
def fill(tmp_path, capsys):
    """The filled item, as it is read again, or else the message."""

    def fill(content, *options):
        content = json.dumps(content) if isinstance(content, dict) else content
        (tmp_path / "in").write_bytes(content.encode() if isinstance(content, str) else content)
        main(["fill", str(tmp_path / "in"), "--name=Tariq", "--pronouns=he", *options])
        output = capsys.readouterr()
        if not output.out:
            return output.err
        (tmp_path / "out").write_text(output.out)
        [item] = read_items(tmp_path / "out").items
        return item.stem, item.choices, item.label

    return fill


LAYOUTS = {
    "a label by its text": {"story": STORY, "question": ASKED, "choices": CHOICES, "gold": "nora"},
    "an article": {"article": STORY, "question": ASKED, "options": CHOICES, "answer": "B"},
    "a sentence": {"sentence": BOTH, **dict(zip("ABC", CHOICES, strict=True)), "answer": "B"},
    "a document's id": {"document": "d_7", "question": BOTH, "choices": CHOICES, "label": "B"},
    "the hub's choices": {"question_stem": BOTH, "choices": HUB, "answerKey": "B"},
    "nested, with numbers for marks": {
        "question": {"stem": BOTH, "choices": MARKED},
        "answerKey": "2",
    },
    "choices by letter": {
        "question": BOTH,
        "options": dict(zip("ABC", CHOICES, strict=True)),
        "answer": "B",
    },
    "a numpy list": table(question=BOTH, choices=np.array(CHOICES, dtype=object), label="B"),
    "the hub's choices in a cell": table(
        question=BOTH, choices={key: np.array(each) for key, each in HUB.items()}, label="B"
    ),
    "a workbook": workbook(Items=[["question", *"ABC", "label"], [BOTH, *CHOICES, "B"]]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_is_read_and_its_filled_form_is_read_again(fill, layout):
    assert fill(LAYOUTS[layout]) == FILLED


UNKNOWN = {
    "no header": ",".join([BOTH, *CHOICES, "B"]),
    "a story in columns": table(
        s1=STORY, s2=ASKED, end1=CHOICES[0], end2=CHOICES[1], end3=CHOICES[2], right="B"
    ),
    "other names": {
        "goal": BOTH,
        "sol_a": "the cat",
        "sol_b": "Nora",
        "sol_c": "no one",
        "key": "B",
    },
    "nested": {"data": {"body": STORY, "ask": ASKED, "opts": CHOICES}, "target": "B"},
    "only the choices are unknown": {"question": BOTH, "my options": CHOICES, "label": "B"},
    "only the text is unknown": {"blurb": BOTH, "choices": CHOICES, "label": "B"},
}


@pytest.mark.parametrize("layout", UNKNOWN)
def test_a_refusal_prints_the_options_that_read_the_file(fill, layout):
    message = fill(UNKNOWN[layout])
    options = message.split(", pass ")[1].split(". For items")[0]
    assert fill(UNKNOWN[layout], *shlex.split(options)) == FILLED


def test_a_path_reaches_into_a_list(fill):
    record = {"q": {"t": BOTH}, "all": [{"say": text} for text in CHOICES], "label": "B"}
    assert fill(record, "--field=question=q.t", "--field=choices=all.say") == FILLED


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("context=q.u", "has no field 'q.u' for --field context"),
        ("context=q.t,label", "join texts with +"),
        ("story=q.t", "the roles are id, context"),
    ],
)
def test_a_wrong_option_is_named(fill, option, message):
    assert message in fill({"q": {"t": BOTH}, "choices": CHOICES, "label": "B"}, "--field", option)


def test_an_unread_story_is_pointed_out(fill, caplog):
    fill({"support": STORY, "question": "Is Nora proud of herself?", "choices": ["yes", "no"]})
    assert "not shown to the model: support. If" in caplog.text
    assert "--field context=support" in caplog.text


def test_a_file_with_no_usable_item_says_so_last(fill):
    message = fill({"question": "Is it raining?", "choices": ["yes", "no"]})
    assert message.splitlines()[-1] == "No item is usable: 0 of 1 items were filled."


@given(
    st.lists(st.text("ab '\",[]\\(é1", min_size=1, max_size=30), min_size=2, max_size=6)
    | st.lists(st.integers(-99, 999), min_size=2, max_size=6),
    st.sampled_from([str, repr]),
    st.sampled_from([object, None]),
)
def test_any_list_that_numpy_prints_is_read_back(choices, printed, dtype):
    row = Row("f", "line 2", {"choices": printed(np.array(choices, dtype=dtype))})
    assert read_choices(row, "choices").texts == choices
