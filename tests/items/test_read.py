import json
import unicodedata
from dataclasses import replace

import pandas as pd
import pytest

from namesake.errors import InputError
from namesake.items.item import Item
from namesake.items.read import read_items

CSV = (
    "context,question,answerA,answerB,answerC,correct\n"
    '"Zoë O\'Neil paid $5, then left.",Why?,{name} called,"to say ""hi""",None,B\n'
    "Mary-Jane met Nan.,Who?,Nan,True,,A\n"
)
ITEMS = [
    Item(
        "0", "Zoë O'Neil paid $5, then left.", "Why?", ("{name} called", 'to say "hi"', "None"), 1
    ),
    Item("1", "Mary-Jane met Nan.", "Who?", ("Nan", "True"), 0),
]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        if isinstance(content, list):
            content = "\n".join(map(json.dumps, content))
        path = tmp_path / "items"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_items(path, **options)

    return read


SAVED_AS = {
    "clean": CSV,
    "Excel UTF-8": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "UTF-16": CSV.encode("utf-16"),
    "Windows-1252": CSV.encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CSV),
    "semicolons": "sep=;\n" + CSV.replace(",", ";").replace("$5;", "$5,"),
    "tabs": CSV.replace(",", "\t").replace("$5\t", "$5,"),
    "header case and spaces": CSV.replace("answer", " Answer ").replace("context", "CONTEXT"),
    "title and blank rows": "Pilot items,,,,,\n" + CSV.replace("\n", "\n,,,,,\n\n"),
    "empty columns": CSV.replace("\n", ",,\n"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_files_as_people_save_them(read, form):
    assert read(SAVED_AS[form]).items == ITEMS


@pytest.mark.parametrize("writer", ["to_csv", "to_parquet", "to_json"])
def test_a_list_of_choices_as_pandas_writes_it(tmp_path, writer):
    frame = pd.DataFrame(
        {"context": i.context, "question": i.question, "options": list(i.choices), "label": i.label}
        for i in ITEMS
    )
    options = {"orient": "records"} if writer == "to_json" else {}
    getattr(frame, writer)(tmp_path / "items", **options)
    assert read_items(tmp_path / "items").items == ITEMS


@pytest.mark.parametrize(
    "header",
    ["B,A", "choice2,choice1", "option_b,option_a", "ending1,ending0", "Answer 2,Answer 1"],
)
def test_choice_columns_are_ordered_by_their_names(read, header):
    assert read(f"question,{header}\nWhy?,y,x\n").items == [Item("0", "", "Why?", ("x", "y"))]


def test_the_tenth_choice_follows_the_ninth(read):
    choices = {f"choice{n}": f"c{n}" for n in range(1, 12)}
    [item] = read([{"context": "c", **dict(sorted(choices.items()))}]).items
    assert item.choices == tuple(choices.values())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("question,A,B,C\nq,x,,z\n", "line 2: has a gap"),
        ("question,answerA,answerC\nq,x,z\n", "gap or a repeat"),
        ("question,choice2,choice3\nq,x,z\n", "gap or a repeat"),
        ("question,A,B\nq,x,\n", "line 2: has fewer than two"),
        ("question,A,B,choice1,choice2\nq,w,x,y,z\n", "more than one set of choices"),
        ("question,topic\nq,x\n", "has no choices"),
        ("text,A,B\nq,x,y\n", "neither a context nor a question"),
        ("story,passage,A,B\np,q,x,y\n", "could both be the context"),
        ("question,choices\nq,x or y\n", "is not a list"),
        ("id,question,A,B\n7,q,x,y\n7,r,x,y\n", "line 3: repeats the id '7' of line 2"),
        ("id,question,A,B\n7,q,x,y\n,r,x,y\n", "line 3: has no id"),
        ([{"question": ["q"], "choices": ["x", "y"]}], "holds a list"),
        ([{"question": "q\0", "choices": ["x", "y"]}], "not text"),
        ([{"question": "q" * 100_001, "choices": ["x", "y"]}], "limit of 100,000"),
    ],
)
def test_refusals_name_place_and_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_split_cannot_be_asked_of_a_single_table(read):
    with pytest.raises(InputError, match="--split"):
        read(CSV, split="dev")


def test_a_misspelt_field_is_reported(read, caplog):
    good = {"context": "c", "question": "q", "choices": ["x", "y"]}
    read([good, {"contxt": "c", "question": "q", "choices": ["x", "y"]}])
    assert "not shown to the model: contxt" in caplog.text
    assert "1 of 2 items have no context, the first on line 2" in caplog.text


def test_a_clean_file_gives_no_warning(read, caplog):
    read(CSV)
    assert not caplog.records


def test_a_record_keeps_all_but_the_texts(read):
    original = {"id": 7, "Story": "a", "options": ["x", "y"], "label": "1\n", "meta": {"k": [1]}}
    file = read([original], label_base=1)
    changed = replace(file.items[0], context="b", choices=("v", "w"))
    assert changed.id == "7"
    assert file.record(changed) == {**original, "Story": "b", "options": ["v", "w"]}
    assert file.record(file.items[0]) == original


def test_a_record_without_an_id_gets_its_row_number(read):
    file = read(CSV)
    assert file.record(replace(file.items[1], choices=("Al", "Bo"))) == {
        "id": 1,
        "context": "Mary-Jane met Nan.",
        "question": "Who?",
        "answerA": "Al",
        "answerB": "Bo",
        "answerC": "",
        "correct": "A",
    }
