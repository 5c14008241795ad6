import csv
import io
import json
import subprocess
import sys
import zipfile
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from workbooks import workbook

from namesake.errors import InputError
from namesake.reading import limits
from namesake.reading.grid import Layout
from namesake.reading.numbers import whole_number
from namesake.reading.tables import parse_rows, read_rows

LAYOUT = Layout(lambda cells: "name" in cells, "a name column")
ROWS = [{"name": "Nan", "note": "a b"}, {"name": "True", "note": "c"}]


def values(content):
    data = content.encode() if isinstance(content, str) else content
    return [row.values for row in parse_rows(data, "f", LAYOUT)]


def parquet(columns):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer)
    return buffer.getvalue()


SAME_TABLE = {
    "clean": "name,note\nNan,a b\nTrue,c\n",
    "no last line end": "name,note\nNan,a b\nTrue,c",
    "workbook": workbook(One=[["name", "note"], ["Nan", "a b"], [], ["True", "c"]]),
    "semicolons": "name;note\nNan;a b\nTrue;c\n",
    "tabs": "name\tnote\nNan\ta b\nTrue\tc\n",
    "quoted tabs": '"name"\t"note"\n"Nan"\t"a b"\n"True"\t"c"\n',
    "sep line": "sep=;\nname;note\nNan;a b\nTrue;c\n",
    "padding": ' name , note\nNan , "a b"\n True,c \n',
    "no-break spaces": "name,note\nNan\xa0,a\xa0b\nTrue,c\n",
    "blank rows": "\n,\nname,note\n\nNan,a b\n , \nTrue,c\n,\n",
    "title": "My table,\n\nname,note\nNan,a b\nTrue,c\n",
    "title like a header": "name\nname,note\nNan,a b\nTrue,c\n",
    "empty columns": "name,note,,\nNan,a b,,\nTrue,c\n",
    "row index": ",name,note\n0,Nan,a b\n1,True,c\n",
    "repeated header": "name,note\nNan,a b\n\ufeffname,note\nTrue,c\n",
    "JSON Lines": "\n\n".join(map(json.dumps, ROWS)),
    "JSON": json.dumps(ROWS, indent=2),
    "wrapped JSON": json.dumps({"version": 1, "data": ROWS}),
    "Parquet": parquet({"name": ["Nan", "True"], "note": ["a b", "c"]}),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_gives_the_same_rows(form):
    assert values(SAME_TABLE[form]) == ROWS


@pytest.mark.parametrize("form", ["title", "repeated header"])
def test_skipped_lines_are_reported(form, caplog):
    values(SAME_TABLE[form])
    assert "skipped" in caplog.text


@pytest.mark.parametrize("note", ['"Hi" she said', '"Hi', '"Hi"', 'say "hi"'])
def test_bare_tsv_keeps_its_quotation_marks(note):
    assert [row["note"] for row in values(f"name\tnote\nAl\t{note}\nBo\tx\n")] == [note, "x"]


def test_bare_tsv_rows_are_not_joined_by_two_stray_quotation_marks():
    rows = values('name\tnote\nAl\t"Hi\nBo\tbye"\n')
    assert [row["note"] for row in rows] == ['"Hi', 'bye"']


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("name,note\n", "has no rows"),
        ("x,y\n1,2\n", "no header with a name column"),
        ("Al,x\nname,note\nBo,y\n", "line 1: looks like data"),
        ("name,note,Note\nAl,x,y\n", "line 1: has two columns"),
        ("name,note\nAl,x\n\nBo\n", "line 4: has 1 of the 2 cells"),
        ('sep=,\nname,note\nAl,"x\ny"\nBo,x,y\n', "line 5: has more cells"),
        (",name,note\nlost,Al,x\n", "line 2: has a value in a column without a header"),
        ('name,note\nAl,"x\nBo,y\n', "line 2: has a quotation mark"),
        ('{"name": "Al"}\n{"name": "B', "line 2: is not valid JSON"),
        ('{"name": "Al", "name": "Bo"}', "line 1: has the field 'name' twice"),
        ('[{"name": "Al"}, 3]', "record 2: is not a JSON object"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("name,note\nAl," + "x" * 200_000, "line 2: .*limit", id="long"),
        pytest.param(SAME_TABLE["Parquet"][:-20], "damaged Parquet", id="cut Parquet"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "cannot be read as a spreadsheet"),
    ],
)
def test_refusals_name_place_and_cause(content, message):
    with pytest.raises(InputError, match=message):
        values(content)


def test_a_damaged_workbook_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as workbook:
        workbook.writestr("[Content_Types].xml", "<Types/>")
    with pytest.raises(InputError, match="cannot be read as a spreadsheet"):
        read_rows(tmp_path / "a.xlsx", LAYOUT)


def test_parquet_values_can_be_written_as_json():
    data = parquet({"name": [b"Al"], "day": [date(2020, 1, 2)], "score": [float("nan")]})
    assert values(data) == [{"name": "Al", "day": "2020-01-02", "score": None}]


@pytest.mark.parametrize("form", ["clean", "JSON", "JSON Lines", "Parquet"])
def test_the_row_limit_holds_in_every_format(form, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    assert values(SAME_TABLE[form]) == ROWS
    monkeypatch.setattr(limits, "MAX_ROWS", 1)
    with pytest.raises(InputError, match="limit of 1 rows"):
        values(SAME_TABLE[form])


def test_parquet_is_bounded_by_its_expanded_size(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    with pytest.raises(InputError, match="unpacks to more"):
        values(parquet({"name": ["x" * 1000] * 1000}))


def test_an_oversized_file_is_refused(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 256 MiB"):
        read_rows(tmp_path / "big.csv", LAYOUT)


@pytest.mark.parametrize(("name", "message"), [("absent", "does not exist"), ("", "is a folder")])
def test_paths_that_are_not_files(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        read_rows(tmp_path / name, LAYOUT)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *[("2.0", 2), ("2,00", 2), ("\uff12", 2), ("7.065E+03", 7065), ("1e+05", 100_000)],
        *[("4.13E+06", None), ("2.5", None), ("1.25E+01", None), ("2\xb2", None), ("", None)],
    ],
)
def test_whole_numbers_are_exact_or_refused(text, number):
    assert whole_number(text) == number


CELL = st.text("ab é,;\t\n\"'{}$\\", max_size=8).map(lambda text: f"{text}x".strip())


@given(
    st.lists(st.tuples(CELL, CELL), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_writes_is_read_back(rows, delimiter, quoting):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, quoting=quoting).writerows([("name", "note"), *rows])
    assert [tuple(row.values()) for row in values(buffer.getvalue())] == rows


def test_a_workbook_names_its_sheets_rows_and_formats(caplog):
    table = [["name", "note"], ["Al", 0.5], ["Bo", 2.0]]
    with pytest.raises(InputError, match=r"several sheets .*'Girls', 'Boys'"):
        values(workbook(Girls=table, Boys=table))
    with pytest.raises(InputError, match="f, sheet 'A', row 4: has more cells"):
        values(workbook(A=[*table, ["Cy", "x", "y"]]))
    assert [row["note"] for row in values(workbook(A=table))] == ["0.5", "2"]
    assert "row 2: dates and fractions are read as stored" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<?xml version="1.0"?><names><n>Al</n></names>', "is XML"),
        ("<names>\n  <n>Al</n>\n</names>", "is XML"),
        ('<?xml version="1.0"?>\n<!DOCTYPE html><html></html>', "is a web page"),
    ],
)
def test_markup_is_called_what_it_is(text, cause):
    with pytest.raises(InputError, match=cause):
        values(text)


@pytest.mark.parametrize("line", ["Al,a\n", '{"name": "Al"}\n'])
def test_too_many_rows_are_refused_before_the_text_is_decoded(monkeypatch, line):
    monkeypatch.setattr(limits, "MAX_ROWS", 50)
    monkeypatch.setattr("namesake.reading.tables.decode", None)
    with pytest.raises(InputError, match="limit of 50 rows"):
        values("name,note\n" * ("{" not in line) + line * 100)


def test_lines_within_a_row_do_not_count_against_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 50)
    assert len(values("name,note\n" + 'Al,"a\nb\nc"\n\n,\n' * 50)) == 50
    assert len(values(json.dumps(ROWS * 25, indent=2))) == 50


@pytest.mark.parametrize("row", ['Al,"One, two\nthree"\n', "Al,x\nname,note\n"])
def test_a_doubt_about_many_rows_is_one_warning(caplog, row):
    assert len(values("name,note\n" + row * 40)) == 40
    assert len(caplog.records) == 1
    assert "and 39 more" in caplog.text


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a": ', "}")])
def test_json_may_be_nested_64_levels(opening, closing):
    def nested(levels):
        inner = opening * (levels - 1) + '"[{"' + closing * (levels - 1)
        return f'{{"name": "Al"}}\n{{"name": "Bo", "more": {inner}}}\n'

    assert len(values(nested(64))) == 2
    for levels in (65, 900, 5000):
        with pytest.raises(InputError, match="f, line 2: is nested too deeply; the limit is 64"):
            values(nested(levels))


def with_last_row(xml):
    """Return a workbook with a small table, and this XML after its rows."""
    source = zipfile.ZipFile(io.BytesIO(SAME_TABLE["workbook"]))
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in source.namelist():
            text = source.read(name).decode()
            archive.writestr(name, text.replace("</sheetData>", f"{xml}</sheetData>"))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("row", "place"),
    [
        ('<row><c r="A1048576"><v>1</v></c></row>', "row 1,048,576 and column 2"),
        ('<row><c s="0" r="XFD1048576"><v>1</v></c></row>', "row 1,048,576 and column 16,384"),
        ('<row r="1048576"><c><v>1</v></c></row>', "row 1,048,576 and column 2"),
    ],
)
def test_a_stray_cell_far_from_the_table_is_refused(tmp_path, row, place):
    (tmp_path / "a.xlsx").write_bytes(with_last_row(row))
    # In another process, since calamine aborts when it cannot get the memory.
    command = [sys.executable, "-m", "namesake", "names", tmp_path / "a.xlsx"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert f"reaches {place} with only 7 filled cells" in done.stderr


def test_a_far_cell_that_has_only_a_format_is_ignored():
    assert values(with_last_row('<row r="1048576"><c r="XFD1048576" s="0"/></row>')) == ROWS


def test_a_large_sheet_is_read_if_it_is_filled(monkeypatch):
    monkeypatch.setattr(limits, "MAX_SPARSE_CELLS", 2)
    assert values(SAME_TABLE["workbook"]) == ROWS
