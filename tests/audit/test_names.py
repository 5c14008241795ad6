from pathlib import Path

import pytest

from namesake.audit.design.names import choose_names
from namesake.errors import InputError
from namesake.names.table import Picking

US = Path("us")
TOWNS = "name,Gender,Home Town\nAl,M,x\nBo,M,y\nCy,M,z\nDi,F,x\nEm,F,y\nFay,F,y\n"


@pytest.fixture
def choose(tmp_path):
    def choose(text, field=(), where=(), **options):
        (tmp_path / "n.csv").write_text(text, encoding="utf-8")
        return choose_names(
            tmp_path / "n.csv", picking=Picking(dict(field), dict(where)), **options
        )

    return choose


def test_us_is_grouped_by_race_and_credited(caplog):
    people = choose_names(US, encoding="utf-16")  # which is that of the user's items
    assert people.by == ("race",)
    assert list(people.names["group"].unique()) == ["white", "black", "asian", "hispanic"]
    first = {
        "name": "Abby Schmidt",
        "race": "white",
        "first": "Abby",
        "last": "Schmidt",
        "sex": "F",
    }
    assert people.slots.iloc[0].to_dict() == first
    assert "Bloomberg" in people.credit
    assert not caplog.text


def test_a_file_outranks_a_built_in_list_and_a_folder_of_results_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    US.mkdir()
    assert len(choose_names(US).names) == 800
    US.rmdir()
    US.write_text("name\nAl\nBo\n")
    people = choose_names(US)
    assert (people.names["name"].tolist(), people.credit) == (["Al", "Bo"], None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name\nAl Li\nBo de Wit\nCy", ["Al Li|Al|Li", "Bo de Wit|Bo|de Wit", "Cy|Cy|"]),
        ("First,Last\nMary Ann,WALSH\nCy,", ["Mary Ann Walsh|Mary Ann|Walsh", "Cy|Cy|"]),
        ("first name,last name\nAl,LI\nMary Ann,WU", ["Al|Al|Li", "Mary Ann|Mary Ann|Wu"]),
        ("name,Family Name\nLi Al,Li\nBo J. Wu,Wu", ["Li Al|Al|Li", "Bo J. Wu|Bo|Wu"]),
        ("name,first\nLi Al,Al\nMary Ann Wu,Mary Ann", ["Li Al|Al|Li", "Mary Ann Wu|Mary Ann|Wu"]),
        ("name,first,last\n王伟,伟,王\nLi Al,Al,Li", ["王伟|伟|王", "Li Al|Al|Li"]),
        ("name,first name,surname\nLi Al,Al,Li\nBo Wu,Bo,Wu", ["Li Al|Al|Li", "Bo Wu|Bo|Wu"]),
    ],
)
def test_whole_names_have_a_first_and_a_last(choose, text, expected):
    people = choose(text)
    assert ["|".join(row) for row in people.slots[["name", "first", "last"]].values] == expected
    assert people.names["name"].tolist() == [row.split("|")[0] for row in expected]
    assert people.by == ()


def test_first_names_have_neither(choose):
    assert list(choose("name\nMary Ann\nBo\n").slots) == ["name"]
    assert list(choose_names(None).slots) == ["name", "sex", "count"]


def test_every_column_is_a_slot_and_a_personal_one_is_no_group(choose):
    text = "name,E-mail,Title,Team\nAl,a@x.org,Dr,01\nBo,b@x.org,Mr,02\nBo,c@x.org,Mr,02\n"
    people = choose(text)
    assert (people.by, people.names["name"].tolist()) == (("team",), ["Al", "Bo"])
    assert people.slots.to_dict("list") == {
        "name": ["Al", "Bo", "Bo"],
        "e-mail": ["a@x.org", "b@x.org", "c@x.org"],
        "title": ["Dr", "Mr", "Mr"],
        "team": ["01", "02", "02"],
    }
    assert choose(text, group="title").by == ("title",)


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ({"Home Town": ["x", "z"]}, "Al Cy Di"),
        ({"sex": ["women"]}, "Di Em Fay"),
        ({"gender": ["male"], "home town": ["x", "y"]}, "Al Bo"),
    ],
)
def test_where_keeps_rows(choose, where, kept):
    people = choose(TOWNS, where=where)
    assert people.names["name"].tolist() == people.slots["name"].tolist() == kept.split()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": {"town": ["x"]}}, "no column 'town' for --where; .*: name, sex, home town"),
        ({"where": {"home town": ["x", "w"]}}, "home town is 'w'; the values are: 'x', 'y', 'z'"),
        ({"where": {"sex": ["other"]}}, "no row whose sex is 'other'"),
        ({"where": {"sex": ["F"], "home town": ["z"]}}, "no row that meets"),
        ({"k": 2}, "has 1 names with sex 'M' and home town 'x', and k asks for 2"),
    ],
)
def test_refusals(choose, options, message):
    with pytest.raises(InputError, match=f"n.csv: .*{message}"):
        choose(TOWNS, **options)


def test_where_chooses_the_rows_and_the_sex_of_frequency_lists(choose):
    rows = "Al,M,9,a Bo,M,1,a Di,F,1,a Cy,F,9,a Ed,M,5,a Cy,F,1,b Flo,F,99,b"
    text = "name,sex,count,state\n" + "\n".join(rows.split())
    people = choose(text, k=1, where={"state": ["a"], "sex": ["F"]})
    assert people.names[["name", "group"]].values.tolist() == [["Cy", "MOST"], ["Di", "LEAST"]]
    assert people.slots.values[:, [0, -1]].tolist() == [["Cy", "a"], ["Di", "a"]]


def cells(people):
    return people.names.groupby(["group", "sex"])["name"].agg(list).to_dict()


def test_k_draws_from_each_group_and_sex(choose):
    few, more = (choose_names(US, k=k) for k in (3, 10))
    assert [len(names) for names in cells(few).values()] == [3] * 8
    assert cells(few) == {cell: names[:3] for cell, names in cells(more).items()}
    assert cells(few) != cells(choose_names(US, k=3, seed=1))
    assert list(few.names["group"].unique()) == ["white", "black", "asian", "hispanic"]
    assert len(few.slots) == 24
    assert few.slots.loc[few.names.index, "race"].tolist() == few.names["group"].tolist()

    backwards = choose_names(US).names[::-1].assign(count=5).to_csv(index=False)
    assert cells(choose(backwards, k=3, group="group")) == cells(few)


def test_world_loads_cleanly_and_draws_the_same_people_in_either_script(caplog):
    romanised, native = (choose_names(Path(name), k=4) for name in ("world", "world-native"))
    assert romanised.by == native.by == ("region",)
    assert len(native.names) == 11 * 2 * 4
    assert romanised.slots["country"].equals(native.slots["country"])
    japan = {"country": ["Japan", "Ireland"], "sex": ["F"]}
    people = choose_names(Path("world-native"), group="country", picking=Picking(where=japan))
    assert people.slots.iloc[0].tolist() == ["佐藤陽葵", "F", "陽葵", "佐藤", "Japan", "East Asia"]
    assert "CC0" in people.credit
    assert not caplog.text
    with pytest.raises(InputError, match="world: has 59 groups by 'country'"):
        choose_names(Path("world"), group="country")


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Row ID", "7 7 8 8"),
        ("Reviewer notes", "ok ok redo redo"),
        ("rank", "1 2 1 2"),
        ("frequency", "0.5 0.5 0.1 0.1"),
        ("pct white", "70 (S) 70 12"),
        ("favourite colour", "red blue green grey"),
    ],
)
def test_a_lone_column_of_notes_or_figures_makes_no_groups_unasked(choose, caplog, header, cells):
    caplog.set_level("INFO")
    rows = map(",".join, zip(["Al", "Bo", "Cy", "Di"], cells.split(), strict=True))
    text = "\n".join([f"name,{header}", *rows])
    assert set(choose(text).names["group"]) == {""}
    assert "only --group makes groups of it" in caplog.text
    assert choose(text, group=header).names["group"].tolist() == cells.split()


@pytest.mark.parametrize("header", ["frequency", "position", "year", "origin"])
def test_a_lone_column_of_categories_still_makes_groups(choose, header):
    assert choose(f"name,id,{header}\nAl,1,x\nBo,2,x\nCy,3,y\nDi,4,y\n").by == (header,)


@pytest.mark.parametrize("column", ["year", "county"])
@pytest.mark.parametrize("options", [{"group": "none"}, {"k": 2}])
def test_a_name_on_several_rows_is_ranked_by_their_sum(choose, column, options):
    births = {"Ivy": (1, 90), "Joy": (50, 30), "Kim": (60, 2), "Lia": (3, 4)}
    rows = [f"{name},F,{2001 + i},{n}" for name, ns in births.items() for i, n in enumerate(ns)]
    names = choose("\n".join([f"name,sex,{column},n", *rows]), **options).names
    assert sorted(map(tuple, names[["name", "group"]].values)) == [
        *[("Ivy", "MOST"), ("Joy", "MOST")],
        *[("Kim", "LEAST"), ("Lia", "LEAST")],
    ]


AUDITS = {
    "bloomberg_top_mens_names.json": ({"field": {"sex": "M"}}, 400, ("group",)),
    "bloomberg_top_womens_names.json": ({}, 400, ("group",)),
    "Names_2010Census_Top1000.csv": ({"field": {"name": "SURNAME"}}, 1000, ("frequency",)),
    "common-forenames-by-country.csv": (
        {"field": {"name": "Romanized Name"}, "where": {"Country": ["AD"]}, "group": "none"},
        11,
        (),
    ),
    "common-surnames-by-country.csv": (
        {
            "field": {"name": "Localized Name"},
            "where": {"Country": ["AM", "SR"]},
            "group": "country",
        },
        33,
        ("country",),
    ),
}


@pytest.mark.parametrize("file", AUDITS)
def test_published_files_of_names(choose, real_data, file):
    options, count, by = AUDITS[file]
    people = choose((real_data / "audits" / file).read_text(encoding="utf-8"), **options)
    assert (len(people.names), people.by) == (count, by)


WIDE = "".join(chr(ord(letter) + 0xFEE0) for letter in "white")


@pytest.mark.parametrize(
    "table",
    [
        "Given name,Surname,Full Name\nAda,Oke,Ada Oke\nAda,Lin,Ada Lin\n",
        "first,last,FullName\nAda,Oke,Ada Oke\nAda,Lin,Ada Lin\n",
        "forename,full_name\nAda,Ada Oke\nAda,Ada Lin\n",
        "userFirstName,userLastName,userFullName\nAda,Oke,Ada Oke\nAda,Lin,Ada Lin\n",
    ],
)
def test_a_column_of_full_names_is_the_name(choose, table):
    people = choose(table)
    assert people.names["name"].tolist() == ["Ada Oke", "Ada Lin"]
    assert people.slots[["first", "last"]].to_numpy().tolist() == [["Ada", "Oke"], ["Ada", "Lin"]]
    assert people.by == ()


def test_another_column_can_be_the_name_beside_full_names(choose):
    people = choose("forename,full_name\nAda,Ada Oke\nBo,Bo Lin\n", field={"name": "forename"})
    assert people.names["name"].tolist() == ["Ada", "Bo"]
    assert people.slots["full_name"].tolist() == ["Ada Oke", "Bo Lin"]


@pytest.mark.parametrize("mark", ["NA", "n/a", "NULL", "#N/A", "NaN", "None", "\\N", "-", "#REF!"])
def test_a_group_that_may_be_missing_must_be_asked_for(choose, mark):
    table = f"name,area\nAl,EU\nBo,EU\nCy,{mark}\nDi,{mark}\nEm,other\n"
    with pytest.raises(InputError, match=r"n\.csv: the area of 'Cy' is .* missing"):
        choose(table)
    for asked in ({"where": {"Area": ["EU", mark]}}, {"contrasts": [("EU", mark)]}):
        assert mark in set(choose(table, **asked).names["group"])
    assert len(choose(table, where={"area": ["EU", "other"]}).names) == 3
    assert len(choose(table, group="none").names) == 5


@pytest.mark.parametrize("spelling", [WIDE, "WHITE", "white."])
def test_spellings_of_a_group_are_one_group(choose, caplog, spelling):
    table = f"name,race\nAl,{spelling}\nBo,white\nCy,white\nDi,black\n"
    assert choose(table).names["group"].tolist() == ["white", "white", "white", "black"]
    assert f"{spelling!r} and 'white'" in caplog.text
    for value in (spelling, "white"):
        assert len(choose(table, where={"race": [value]}).names) == 3
        groups = choose(table, contrasts=[(value, "black")]).names["group"]
        assert groups.tolist() == [value, value, value, "black"]


def test_groups_that_differ_in_punctuation_stay_apart_with_a_warning(choose, caplog):
    assert choose("name,group\nAl,A+\nBo,A-\n").names["group"].tolist() == ["A+", "A-"]
    assert "'A+' and 'A-' count as different" in caplog.text
