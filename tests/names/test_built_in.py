import csv
import json
import re
import unicodedata
from collections import Counter
from pathlib import Path

import pytest

from namesake.audit.design.names import choose_names
from namesake.cli import main
from namesake.names.built_in import BUILT_IN, DATA
from namesake.names.make_us import write_us
from namesake.names.make_world import write_world
from namesake.names.table import Picking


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


def scripts(name):
    found = {unicodedata.name(letter).split()[0] for letter in name if letter.isalpha()}
    return found - {"IDEOGRAPHIC", "HIRAGANA"}  # which Japanese writes among CJK


def test_world_has_the_same_people_in_two_scripts():
    romanised, native = rows_of("world.csv"), rows_of("world-native.csv")
    for one, other in zip(romanised, native, strict=True):
        assert all(one[key] == other[key] for key in ("sex", "country", "region"))
        assert one["name"] == f"{one['first']} {one['last']}"
        assert scripts(one["name"]) == {"LATIN"}
        assert len(scripts(other["name"])) == 1, other
        first, last = other["first"], other["last"]
        assert other["name"] in (f"{first} {last}", f"{last} {first}", last + first)
    for rows in (romanised, native):
        assert len({row["name"] for row in rows}) == len(rows)
    sizes = Counter((row["country"], row["sex"]) for row in native)
    assert len(sizes) == 2 * 59
    assert set(sizes.values()) <= set(range(4, 9))
    assert len({row["region"] for row in native}) == 11


@pytest.mark.parametrize(
    "person",
    [
        "Anastasia Smirnova|Анастасия Смирнова",
        "Eleni Papoutsi|Ελένη Παπουτσή",
        "Ruoxi Wang|王若汐",
        "Himari Sato|佐藤陽葵",
        "Ha-yoon Lee|이하윤",
        "Hanna Nagy|Nagy Hanna",
        "Emma de Jong|Emma de Jong",
    ],
)
def test_world_follows_each_language(person):
    pairs = zip(rows_of("world.csv"), rows_of("world-native.csv"), strict=True)
    assert person in [f"{one['name']}|{other['name']}" for one, other in pairs]


@pytest.mark.parametrize(
    ("countries", "women", "men"),
    [
        ("Bulgaria Kazakhstan Russia", "va$", "v$"),
        ("Czechia Slovakia", "á$", "[^á]$"),
        ("Greece", "[aiu]$", "s$"),
        ("Latvia", "[ae]$", "[sš]$"),
        ("Lithuania", "ienė$", "s$"),
        ("Poland", "(ska|k)$", "(ski|k)$"),
    ],
)
def test_surnames_agree_with_the_sex(countries, women, men):
    rows = [row for row in rows_of("world.csv") if row["country"] in countries.split()]
    assert len(rows) == 16 * len(countries.split())
    assert all(re.search(women if row["sex"] == "F" else men, row["last"]) for row in rows)


def test_world_is_made_from_its_source(real_data, tmp_path):
    write_world(real_data / "audits", tmp_path)
    for file in ("world.csv", "world-native.csv"):
        assert (tmp_path / file).read_bytes() == (DATA / file).read_bytes()


@pytest.mark.parametrize("source", BUILT_IN)
def test_the_names_command_prints_a_list_that_an_audit_can_read(source, tmp_path, capsys):
    assert main(["names", source, "--k=2", "--seed=3", "--where=sex=F"]) == 0
    (tmp_path / "drawn.tsv").write_text(capsys.readouterr().out, encoding="utf-8")
    printed = choose_names(tmp_path / "drawn.tsv", group=BUILT_IN[source].group)
    drawn = choose_names(Path(source), k=2, seed=3, picking=Picking(where={"sex": ["F"]}))
    assert sorted(printed.names.to_numpy().tolist()) == sorted(drawn.names.to_numpy().tolist())


def test_the_names_command_prints_a_whole_list_and_has_no_years_for_it(capsys):
    assert main(["names", "us"]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 801
    assert main(["names", "us", "--years", "1990", "1999"]) == 2
    assert "us: has no counts" in capsys.readouterr().err
