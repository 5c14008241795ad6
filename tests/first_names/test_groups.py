from pathlib import Path

import pandas as pd
import pytest

from namesake.errors import NamesakeError
from namesake.studies.first_names.figures import plot_agreement
from namesake.studies.first_names.groups import draw_groups, load_groups
from namesake.studies.first_names.settings import Names
from namesake.studies.first_names.source import has_groups

TOTALS = "name,sex,births,era\nAl,M,5,old\n"


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def names(source, **keys):
    if "\n" in source:
        Path("n.csv").write_text(source)
        source = "n.csv"
    return Names(source=source, years=(1880, 2018), ties="random", **{"k": 2} | keys)


def drawn(source, k=None, share=1, **keys):
    source = Path(names(source).source)
    draw_groups(source=source, k=k, seed=0, share=share, lists=Path("names.tsv"), **keys)
    return load_groups(Path("names.tsv"))


@pytest.mark.parametrize(
    ("source", "keys", "expected"),
    [
        ("demo", {}, False),
        ("ssa", {}, False),
        (TOTALS, {}, False),
        ("Mary,F,7065\nAl,M,5\n", {}, False),
        (TOTALS, {"group": "era"}, True),
        ("first;last;era\nAl;Li;old\n", {}, True),
        ("world-native", {}, True),
    ],
)
def test_what_is_a_table_of_groups(source, keys, expected):
    assert has_groups(names(source, **keys)) is expected


@pytest.mark.parametrize(
    ("source", "keys"),
    [("ssa", {"group": "era"}), ("demo", {"k": None})],
)
def test_keys_for_groups_are_not_ignored_with_counts(source, keys):
    with pytest.raises(NamesakeError, match=f"names.{next(iter(keys))}.* is for a table of groups"):
        has_groups(names(source, **keys))


@pytest.mark.parametrize(
    ("header", "group", "by"),
    [("a,b", "sex,b,a", ("sex", "b", "a")), ('x,"city, state"', "city, state", ("city, state",))],
)
def test_groups_come_back_as_they_were(header, group, by):
    table, found = drawn(f"name,sex,{header}\nNan,F,x,01\nAl,,y,=NA\n", group=group)
    assert found == by
    assert table[["name", "sex", "group"]].values.tolist() == [
        ["Nan", "F", "01"],
        ["Al", "", "=NA"],
    ]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("name,team\nAl,x\nBo,x\n", {}, "neither two groups nor two sexes"),
        ("name,a,b\nAl,x,x\nBo,y,y\n", {}, "a or b; .* names.group"),
        ("name,team\nAl,MALE\nBo,x\n", {}, "has a group 'MALE'"),
        ("world", {"share": 0.2}, "fewer than 2 of the 8 names in world's list Southeast Asia F"),
        ("world", {"k": 9}, "has 8 names with sex 'F' and region 'Southeast Asia'"),
    ],
)
def test_the_first_job_refuses_what_could_not_be_scored(source, options, message):
    with pytest.raises(NamesakeError, match=message):
        drawn(source, **options)


@pytest.mark.parametrize(
    ("subjects", "legend"),
    [
        ("MOST LEAST FEMALE MALE", ["Most frequent names", "Least frequent names"]),
        ("b _a MOST FEMALE MALE", ["b", "_a", "MOST"]),
        ("FEMALE MALE", ["FEMALE", "MALE"]),
    ],
)
def test_the_figure_of_agreement_has_a_line_for_each_group(subjects, legend):
    values = [index / 10 for index, _ in enumerate(subjects.split())]
    rows = pd.DataFrame({"subject": subjects.split(), "estimate": values, "low": 0, "high": 1})
    figure = plot_agreement(
        rows.assign(model="m", epoch=0, stage="zero-shot", kind="list", measure="agreement")
    )
    [shown] = figure.legends
    assert [text.get_text() for text in shown.get_texts()] == legend
    assert [line.get_ydata()[0] for line in figure.axes[0].lines] == values[: len(legend)]
