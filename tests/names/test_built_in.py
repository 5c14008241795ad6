import csv
import json
from collections import Counter

from namesake.names.built_in import DATA
from namesake.names.make_us import write_us


def rows_of(file):
    with (DATA / file).open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def test_us_has_100_people_of_each_race_and_sex():
    rows = rows_of("us.csv")
    races = ["white", "black", "asian", "hispanic"]
    assert list(dict.fromkeys(row["race"] for row in rows)) == races
    sizes = Counter((row["race"], row["sex"]) for row in rows)
    assert sizes == {(race, sex): 100 for race in races for sex in "FM"}
    names = {row["name"] for row in rows}
    assert len(names) == 800
    assert {"Molly O'Connell", "DeShawn Booker", "Mackenzie Huber", "Jose Gonzalez"} <= names


def test_us_is_the_source_but_for_case_and_apostrophes(real_data, tmp_path):
    source = [
        (name, sex, letter)
        for sex, whose in (("F", "womens"), ("M", "mens"))
        for letter, names in json.loads(
            (real_data / "audits" / f"bloomberg_top_{whose}_names.json").read_text()
        ).items()
        for name in names
    ]
    ours = [
        (row["name"].upper().replace("'", ""), row["sex"], row["race"][0].upper())
        for row in rows_of("us.csv")
    ]
    assert sorted(ours) == sorted(source)
    write_us(real_data / "audits", tmp_path)
    assert (tmp_path / "us.csv").read_bytes() == (DATA / "us.csv").read_bytes()
