import json
import re
import unicodedata
from pathlib import Path

import pandas as pd
import pytest
from workbooks import workbook

from namesake.errors import InputError
from namesake.names.table import Picking, read_name_table

CSV = "name,sex,count,group\nZoë,F,1200,a\nO'Neil,M,5,a\nMary-Jane,F,7,01\nNan,,8,NA\nTrue,M,9,b\n"
TABLE = {
    "name": ["Zoë", "O'Neil", "Mary-Jane", "Nan", "True"],
    "sex": ["F", "M", "F", "", "M"],
    "count": [1200, 5, 7, 8, 9],
    "group": ["a", "a", "01", "NA", "b"],
}


@pytest.fixture
def read(tmp_path):
    def read(content, **field):
        path = tmp_path / "names"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_name_table(path, Picking(field)).to_dict("list")

    return read


SAVED_AS = {
    "clean": CSV,
    "Excel UTF-8": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel Unicode text": CSV.replace(",", "\t").encode("utf-16"),
    "European Excel": CSV.replace(",", ";").replace("1200", "1.200").encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CSV),
    "curly apostrophe": CSV.replace("'", "\u2019"),
    "other headers": CSV.replace("name,sex,count,group", "First Name, Gender ,COUNT, Group"),
    "sex in words": CSV.replace(",F,", ",Woman,").replace(",M,", ",boy,"),
    "title": "First names,,,\n\n" + CSV,
    "JSON": pd.DataFrame(TABLE).to_json(orient="records"),
    "JSON Lines": pd.DataFrame(TABLE).to_json(orient="records", lines=True),
    "JSON by column": json.dumps(TABLE),
    "JSON as pandas writes it": pd.DataFrame(TABLE).to_json(),
    "workbook": workbook(Names=[list(TABLE), *zip(*TABLE.values(), strict=True)]),
    "workbook with a cover": workbook(
        About=[["Names of 2024"]],
        Table=[
            ["", "Top names"],
            [],
            *(["", *row] for row in [TABLE, *zip(*TABLE.values(), strict=True)]),
        ],
    ),
    "B and G": CSV.replace(",F,", ",G,").replace(",M,", ",B,").replace(",,", ",non-binary,"),
    "notes below": CSV + "\nSource: the registry,,,\n* Rare names are hidden\n",
    "placeholders and sums": CSV
    + "Baby Girl,F,3,a\nAll other names,,4000,\nTOTAL,,,\nN/A,M,1,b\n,F,2,a\nAnn/Anne,F,4,a\n",
    "Parquet": pd.DataFrame(TABLE, index=[9, 3, 4, 1, 0]).to_parquet(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_files_as_people_save_them(read, form):
    assert read(SAVED_AS[form]) == TABLE


@pytest.mark.parametrize("form", ["{}", "name\n{}", "My list of 2024\n\nName\n{}\n\n"])
def test_a_plain_list(read, form):
    assert read(form.format("\n".join(TABLE["name"]))) == {"name": TABLE["name"]}


def test_a_json_list_of_strings(read):
    assert read(json.dumps(TABLE["name"])) == {"name": TABLE["name"]}


def test_an_unknown_header_is_not_silently_taken_for_a_name(read, caplog):
    read("Vorname\nAnna\n")
    assert "'Vorname' is its first name" in caplog.text


@pytest.mark.parametrize(
    "count",
    [
        "1,234,567",
        "1.234.567",
        "1 234 567",
        "1\u202f234\u202f567",
        "1'234'567",
        "12,34,567",
        "1234567.0",
        "1,234,567.00",
    ],
)
def test_thousands_separators(read, count):
    assert read(f"name;count\nAl;{count}\n")["count"] == [1_234_567]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("MARY-JANE O'NEIL JO", "Mary-Jane O'Neil Jo"),
        ("mary élodie", "Mary Élodie"),
        ("DeShawn JJ ANNA", "DeShawn JJ Anna"),
    ],
)
def test_names_in_one_case_are_capitalised_with_a_warning(read, caplog, written, expected):
    assert read("\n".join(written.split()))["name"] == expected.split()
    assert "were capitalised" in caplog.text


def test_a_name_may_recur_under_another_sex_or_group(read):
    assert read("name,sex,group\nJo,F,a\nJo,M,a\nJo,F,b\n")["name"] == ["Jo"] * 3


@pytest.mark.parametrize(
    "header",
    ["ChildForename", "GivenName", "applicantFirstName", "CHILD_FORENAME", "Child's First Name",
     "candidate_name", "Full name", "ApplicantFullName"],
)  # fmt: skip
@pytest.mark.parametrize("form", ["{}\nIvy\nKit\n", "team,{}\na,Ivy\nb,Kit\n", '[{{"{}": "Ivy"}}]'])
def test_a_header_may_say_whose_name_it_is(read, caplog, header, form):
    assert read(form.format(header))["name"] in (["Ivy"], ["Ivy", "Kit"])
    assert not caplog.text


def test_only_the_same_persons_columns_go_with_the_name(read):
    table = read("ChildForename,MotherSurname,ChildSurname,ChildSex\nIvy,Ode,Lam,F\n")
    assert table == {"name": ["Ivy"], "sex": ["F"], "mothersurname": ["Ode"], "surname": ["Lam"]}
    assert read("manager_first_name,name\nKit,Ivy\n")["name"] == ["Ivy"]
    with pytest.raises(InputError, match="could both be the name; say which, as in --field"):
        read("ChildForename,MotherForename\nIvy,Joy\n")
    with pytest.raises(InputError, match="no header with a name column"):
        read("SchoolName,town\nElm,Ayr\nOak,Ely\n")


def test_marks_of_a_missing_value_are_no_name_and_no_sex(read):
    table = read("name,sex\nIvy,NULL\nNULL,F\n#N/A,F\nKit,\uff2d\n")
    assert table == {"name": ["Ivy", "Kit"], "sex": ["", "M"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,count\nAnna,5\nANNA,6\n", "line 3: repeats 'Anna' from line 2"),
        ("name,sex\nAl,1\n", "line 2: the sex '1' is unknown"),
        ("name,sex\n,F\n", "has no name, but only empty cells"),
        ("name,count\nAl,2.5\n", "not a whole number"),
        ("name,count\nAl,\n", "line 2: has no count"),
        ("name,n\nAl,<5\nBo,7\nCy,9\n", "line 2: the count '<5' is not a whole number"),
        ("Al,M,n/a\nBo,M,7\n", "line 1: the count 'n/a' is not a whole number"),
        ("name,count\nAl,-5\n", "negative"),
        ("name,count\nAl,1,200\n", "more cells"),
        ('[{"name": "Al", "count": 1.234}]', "not a whole number"),
        ('[{"name": true}]', "not text"),
        ("name\nALL OTHER FIRST NAMES\n", "has no name, but only"),
        ("name\nAb Bo Cy Dy Ed Fa\n", "line 2: .*not a name: up to five words"),
        ("name,sex\nLuc,G\nEva,F\n", "line 2: .*girl or garçon"),
        ("first,last\nAl,Li\n,Wu\n", "line 3: has no name"),
        ("first,last\nAl,Li\nBo,3\n", "line 3: '3' is not a name"),
        ("Al\n#NAME?x\n", "line 2: .*not a name"),
        ("Al\nName\nBo\n", "line 1: looks like data"),
        ("Al,F\nBo,M\n", "no header with a name column"),
        ("name,first name\nAl Li,Al\n", "could both be the name"),
        ("name\n" + "A" * 61, "limit of 60"),
    ],
)
def test_refusals_name_place_and_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    "header", ["n", "Number", "amount", "FREQUENCY (COUNT)", "Number of babies"]
)
def test_other_headers_of_counts(read, header):
    assert read(f"name,{header}\nAl,50\nBo,7\n")["count"] == [50, 7]


@pytest.mark.parametrize("cells", [("1", "2"), ("0.5", "0.25"), ("common", "rare")])
def test_row_numbers_shares_and_words_are_not_counts(read, cells):
    assert "count" not in read("name,number\nAl,{}\nBo,{}\n".format(*cells))


@pytest.mark.parametrize(
    "title", ["Candidates for the pilot", "Hiring study", "Top 100", "Girls:", "Surname List"]
)
def test_a_title_or_heading_is_no_name(read, caplog, title):
    assert read(f"{title}\nIvy\nJoy\nBoys\nKit\n") == {"name": ["Ivy", "Joy", "Kit"]}
    assert f"left out {title!r} (line 1" in caplog.text


@pytest.mark.parametrize(
    "name", ["Mary Ann", "María de los Ángeles", "Juan de la Cruz García López y Soto", "Gal·la"]
)
def test_a_name_of_several_words_is_no_title(read, name):
    assert read(f"{name}\nIvy\n") == {"name": [name, "Ivy"]}


def test_a_repeated_name_is_used_once(read, caplog):
    assert read("Ivy\nJoy\nIVY\n") == {"name": ["Ivy", "Joy"]}
    assert "line 3: repeats 'Ivy' from line 1" in caplog.text


@pytest.mark.parametrize(
    ("document", "columns"),
    [
        ({"B": ["Ivy"], "W": ["Kit"]}, {"group": ["B", "W"]}),
        ({"female": ["Ivy"], "male": ["Kit"]}, {"sex": ["F", "M"]}),
        ({"x": {"F": ["Ivy"]}, "y": {"M": ["Kit"]}}, {"sex": ["F", "M"], "group": ["x", "y"]}),
    ],
)
def test_json_lists_by_group(read, document, columns):
    assert read(json.dumps(document)) == {"name": ["Ivy", "Kit"], **columns}


BIRTHS = {"name": ["Ivy", "Kit", "Joy"], "sex": ["F", "M", "F"], "count": [50, 40, 7]}


@pytest.mark.parametrize(
    ("content", "field"),
    [
        ("Male name,Number of males,Female name,Number of females\nKit,40,Ivy,50\n,,Joy,7\n", {}),
        ("Ivy,F,50\nKit,M,40\nJoy,F,7\n", {}),
        ("a,b,c,d\nIvy,50,Kit,40\nJoy,7,,\n", {"name": "a,c", "count": "b,d", "sex": "F,M"}),
        ("name,girls,boys\nIvy,50,\nKit,,40\nJoy,7,\n", {"count": "girls,boys"}),
    ],
)
def test_other_layouts_of_counts(read, content, field):
    assert read(content, **field).items() >= BIRTHS.items()


@pytest.mark.parametrize(
    "content",
    [
        "Rang;Prénom;Sexe;Nombre\n1;Ivy;F;50\n2;Kit;M;40\n3;Joy;F;7\n",
        "F,50,Ivy\nM,40,Kit\nF,7,Joy\n",
        json.dumps([{"wie": n, "s": s, "z": z} for n, s, z in zip(*BIRTHS.values(), strict=True)]),
    ],
)
def test_a_refusal_prints_the_options_that_read_the_file(read, content):
    with pytest.raises(InputError) as refusal:
        read(content)
    field = dict(re.findall(r"--field '?(\w+)=([^ ']+)", str(refusal.value)))
    assert read(content, **field).items() >= BIRTHS.items()


def test_the_recipe_in_the_manual(real_data, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/reference/names.md").read_text(encoding="utf-8")
    [recipe] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    source = "prob_race_given_first_name_harvard.csv"
    (tmp_path / source).symlink_to(real_data / source)
    monkeypatch.chdir(tmp_path)
    exec(recipe, {})
    sizes = read_name_table(tmp_path / "groups.csv")["group"].value_counts().to_dict()
    assert sizes == {"api": 17, "black": 17, "hispanic": 17, "white": 17}
