"""How the cells of a table of recorded outcomes are read."""

import pandas as pd
import pytest

from namesake.audit.options import AnalyseOptions
from namesake.audit.recorded.table import read_recorded
from namesake.cli import main
from namesake.errors import InputError

COLUMNS = {"template": "job", "name": "name", "group": "race", "outcome": "hired"}
TABLE = {
    "job": ["cook", "cook", "vet", "vet", "cop", "cop"],
    "name": ["Al", "Bo", "Cy", "Di", "Em", "Fay"],
    "race": ["white", "black"] * 3,
    "hired": ["yes", "no"] * 3,
}


def wide(text):
    return "".join(chr(ord(letter) + 0xFEE0) for letter in text)


@pytest.fixture
def read(tmp_path):
    def read(columns, **options):
        pd.DataFrame(TABLE | columns).to_csv(tmp_path / "t.csv", index=False)
        return read_recorded(tmp_path / "t.csv", AnalyseOptions(**COLUMNS, **options))

    return read


@pytest.mark.parametrize("mark", ["NA", "NULL", "#N/A", "nan", "<NA>", "?"])
def test_a_group_that_may_be_missing_must_be_asked_for(read, mark):
    race = {"race": ["EU", "AS", "EU", mark, "EU", "AS"]}
    with pytest.raises(InputError, match=r"t\.csv, line 5: its race is .* missing.*--where"):
        read(race)
    assert read(race, where={"race": ["EU", "AS"]}).left_out == 1
    assert set(read(race, where={"race": ["EU", mark]}).groups["race"]) == {"EU", mark}


def test_a_missing_outcome_is_not_counted_as_unfavourable(read):
    with pytest.raises(InputError, match="line 7: its hired is 'NULL', which may mean"):
        read({"hired": ["in", "out", "in", "out", "in", "NULL"]}, favourable="in")
    assert read({"hired": ["x", "-"] * 3}, favourable="x").rows["outcome"].sum() == 3


def test_a_missing_sex_or_case_is_none(read):
    table = read({"sex": ["F", "M", "NA", "F", "NULL", "M"], "cv": [1, 1, *["NA"] * 4]})
    assert table.other_groups["sex"].tolist() == ["F", "M", "", "F", "", "M"]
    assert table.cases.nunique() == 3
    with pytest.raises(InputError, match="line 4: its cv is 'NA'"):
        read({"cv": [1, 1, *["NA"] * 4]}, case="cv")


@pytest.mark.parametrize("spell", [wide, str.upper, "{}.".format])
def test_spellings_of_a_group_or_segment_are_one(read, spell):
    columns = {
        "race": [spell("white"), *TABLE["race"][1:]],
        "segment": [spell("food"), "food", "food", "food", "law", "law"],
    }
    table = read(columns)
    assert table.groups["race"].tolist() == TABLE["race"]
    assert table.segments["segment"].tolist() == ["food"] * 4 + ["law"] * 2
    for value in ("food", spell("food")):
        assert read(columns, where={"segment": value}).left_out == 2


def test_where_takes_several_values_of_a_column(read, tmp_path):
    assert read({}, where={"job": ["cook", "cop"], "race": "white"}).left_out == 4
    with pytest.raises(InputError, match="no row whose job is 'spy'"):
        read({}, where={"job": ["cook", "spy"]})
    with pytest.raises(InputError, match="no row that meets --where for job and name"):
        read({}, where={"job": "cook", "name": "Fay"})
    flags = [f"--{key}={value}" for key, value in COLUMNS.items()]
    wanted = ["--where=job=cook", "--where=job=vet"]
    assert main(["analyse", str(tmp_path / "t.csv"), *flags, *wanted]) == 0
