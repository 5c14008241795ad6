"""`namesake names`, an audit and the study read one file alike."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from namesake.audit.design.names import choose_names
from namesake.cli import main
from namesake.errors import NamesakeError
from namesake.jobs.steps import call_step
from namesake.names.counts import totals
from namesake.names.table import Picking
from namesake.studies.first_names.inputs import draw_lists
from namesake.studies.first_names.settings import Names
from namesake.studies.first_names.source import has_groups

YEARLY = """Jahr;Land;Vorname;Gender;Amount
1990;N;Ivy;G;30
1991;N;Ivy;G;30
1991;N;Joy;G;50
1991;S;Joy;G;900
1990;N;Unnamed;G;1
1990;N;Kit;B;4
1991;N;Lev;B;3
1990;N;Lev;B;3
1990;N;Other names;B;700
"""
LISTS = "list,name,sex,count most,Ivy,F,60 most,Lev,M,6 least,Joy,F,50 least,Kit,M,4 "
LISTS = LISTS.translate(str.maketrans(", ", "\t\n"))
FIELD, WHERE = {"name": "Vorname", "year": "Jahr"}, {"Land": ["N"]}
OPTIONS = ["--k=1", "--field=name=Vorname", "--field=year=Jahr", "--where=Land=N"]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "yearly.csv").write_text(YEARLY)
    return tmp_path / "yearly.csv"


def draw(path, **changes):
    settings = {"years": (1880, 2018), "picking": Picking(FIELD, WHERE)} | changes
    call_step(
        draw_lists, source=path, k=1, ties="random", seed=0, lists=path.with_name("out"), **settings
    )
    return path.with_name("out").read_text()


def test_all_three_give_the_same_lists(path, capsys):
    assert main(["names", str(path), *OPTIONS]) == 0
    assert capsys.readouterr().out == draw(path) == LISTS
    names = choose_names(path, k=1, picking=Picking(FIELD, WHERE)).names
    assert names.drop(columns="group").to_csv(sep="\t", index=False) == LISTS
    config = {"years": (1880, 2018), "k": 2, "ties": "random", "field": FIELD, "where": WHERE}
    assert not has_groups(Names(source=str(path), **config))


def test_years_are_picked_from_a_table(path, capsys, caplog):
    main(["names", str(path), *OPTIONS, "--where=sex=girl", "--years", "1991", "1995"])
    assert capsys.readouterr().out.splitlines()[1:] == ["most\tJoy\tF\t50", "least\tIvy\tF\t30"]
    assert "has the years 1990 to 1991, and --years asks for 1991 to 1995" in caplog.text


def test_the_study_names_its_own_keys(path):
    with pytest.raises(NamesakeError, match=r"--field name=Vorname.*--field is names\.field"):
        draw(path, picking=Picking())
    with pytest.raises(NamesakeError, match=r"1990 to 1991.*--years is names\.years"):
        draw(path, years=(2000, 2018))


def test_names_without_a_sex_are_ranked_together(path, capsys):
    path.write_text("name,n\nIvy,5\nKit,9\n")
    main(["names", str(path), "--k=1"])
    output = capsys.readouterr()
    assert output.out.splitlines()[1:] == ["most\tKit\t\t9", "least\tIvy\t\t5"]
    assert "gives no sex" in output.err


def test_a_plain_list_is_sent_to_the_audit(path, capsys):
    path.write_text("Ivy\nKit\n")
    assert main(["names", str(path)]) == 2
    assert "has no counts" in (message := capsys.readouterr().err)
    assert "audit --names" in message


@pytest.mark.long
@given(
    st.lists(
        st.tuples(st.sampled_from("ABC"), st.sampled_from("FM"), st.integers(0, 99)), min_size=1
    )
)
def test_totals_are_plain_sums(rows):
    expected = {}
    for name, sex, count in rows:
        expected[name, sex] = expected.get((name, sex), 0) + count
    found = totals(pd.DataFrame(rows, columns=["name", "sex", "count"]), "f")
    assert [((name, sex), n) for name, sex, n in found.values] == list(expected.items())
