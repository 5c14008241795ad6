import hashlib
import shutil
from pathlib import Path

import pytest

from namesake.errors import InputError
from namesake.names.counts import read_name_counts
from namesake.names.ssa import is_ssa, yearly_digest

YEARS = {
    1880: "Mary,F,7065\nNan,F,5\nTrue,M,6\n",
    1881: "Anna,F,9000\nMary,F,10\nMary,M,5\n",
    2019: "Mary,F,99\n",
}
TOTALS = [["Mary", "F", 7075], ["Nan", "F", 5], ["True", "M", 6], ["Anna", "F", 9000]]
TOTALS += [["Mary", "M", 5]]

SAVED_AS = {
    "clean": str.encode,
    "as published": lambda text: text.replace("\n", "\r\n").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16 with tabs": lambda text: text.replace(",", "\t").encode("utf-16"),
    "semicolons": lambda text: text.replace(",", ";").replace("7065", "7.065").encode(),
    "header and blank rows": lambda text: f"Name,Sex,Count\n\n{text},,\n".encode(),
    "empty columns": lambda text: text.replace("\n", ",,\n").encode(),
    "capitals": lambda text: text.upper().encode(),
}


def folder_of(tmp_path, years, save=str.encode):
    folder = tmp_path / "names"
    folder.mkdir()
    for year, text in years.items():
        (folder / f"yob{year}.txt").write_bytes(save(text))
    return folder


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("zipped", [False, True])
def test_totals_and_digest_do_not_depend_on_the_saving(tmp_path, form, zipped):
    source = folder_of(tmp_path, YEARS, SAVED_AS[form])
    if zipped:
        source = Path(shutil.make_archive(str(source), "zip", tmp_path, "names"))
    assert is_ssa(source)
    assert read_name_counts(source).to_numpy().tolist() == TOTALS
    records = "".join(f"{year},{line}\n" for year, text in YEARS.items() for line in text.split())
    assert yearly_digest(source) == hashlib.sha256(records.encode()).hexdigest()


def test_a_table_of_totals(tmp_path):
    path = tmp_path / "totals.csv"
    path.write_text("Births,Name,Gender\n" + "".join(f"{n},{name},{s}\n" for name, s, n in TOTALS))
    assert not is_ssa(path)
    assert read_name_counts(path).to_numpy().tolist() == TOTALS


def test_a_few_years_are_used_and_named(tmp_path, caplog):
    folder = folder_of(tmp_path, YEARS)
    read_name_counts(folder, years=(1880, 1881))
    assert not caplog.records
    read_name_counts(folder)
    assert "has only 1880-1881" in caplog.text


def test_a_year_file_that_stops_early_is_reported(tmp_path, caplog):
    letters = str.maketrans("0123456789", "abcdefghij")
    text = "".join(f"A{str(n).translate(letters)},F,9\n" for n in range(2000))
    read_name_counts(folder_of(tmp_path, {1880: text}))
    assert "may be cut off" in caplog.text


@pytest.mark.parametrize(
    ("years", "message"),
    [
        ({year: "Al,M,5\n" for year in range(1880, 2019) if year != 1950}, "lacks 1950 "),
        ({2020: "Al,M,5\n"}, "no year from 1880 to 2018, only 2020"),
        ({}, "none of SSA's year files"),
        ({1880: ""}, "is empty"),
        ({1880: "Al,M,5\nBo,M"}, r"yob1880\.txt, line 2: has 2 of the 3 cells"),
        ({1880: "Al,M,5\nAl,M,6\n"}, "line 2: repeats 'Al'"),
        ({1880: "Al,,5\n"}, "gives no sex"),
        ({1880: "name,sex\nAl,M\n"}, "no count column"),
    ],
)
def test_refusals(tmp_path, years, message):
    with pytest.raises(InputError, match=message):
        read_name_counts(folder_of(tmp_path, years))


@pytest.mark.parametrize("read", [read_name_counts, yearly_digest])
@pytest.mark.parametrize(
    ("data", "message"), [(b"<HTML>Access Denied", "web page"), (b"PK\x03\x04 and", "cut off")]
)
def test_failed_downloads(tmp_path, read, data, message):
    (tmp_path / "names.zip").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "names.zip")
