"""Recompute data/world.csv and data/world-native.csv.

Usage: python -m namesake.names.make_world FOLDER_WITH_THE_TWO_SOURCE_FILES OUT_FOLDER
"""

import csv
import sys
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from namesake.names import world_rules as rules
from namesake.storage.files import write_text

PER_COUNTRY_AND_SEX = 8
_COMMONEST = 10  # leaves surnames to spare

Rows = list[dict[str, str]]


class Spelling(NamedTuple):
    romanised: str
    native: str


def write_world(source: Path, folder: Path) -> None:
    forenames, surnames = (
        _read(source / f"common-{part}-by-country.csv") for part in ("forenames", "surnames")
    )
    header = "name,first,last,sex,country,region"
    romanised, native = [header], [header]
    taken: set[str] = set()
    for region, countries in rules.REGIONS.items():
        for code, country in countries.items():
            for sex in "FM":
                parts = _forenames(forenames, code, sex), _surnames(surnames, code, sex)
                for name, first, last in _paired(*parts, code, taken):
                    for lines, *cells in zip((romanised, native), name, first, last, strict=True):
                        lines.append(",".join([*cells, sex, country, region]))
    write_text(folder / "world.csv", "\n".join(romanised) + "\n")
    write_text(folder / "world-native.csv", "\n".join(native) + "\n")


def _paired(
    firsts: list[Spelling], lasts: list[Spelling], code: str, taken: set[str]
) -> Iterator[tuple[Spelling, Spelling, Spelling]]:
    """Pair the nth forename with the nth surname, unless another country has that whole name."""
    waiting = list(lasts)
    for first in firsts[:PER_COUNTRY_AND_SEX]:
        for last in waiting:
            native = f"{first.native} {last.native}"
            if code in rules.FAMILY_FIRST:
                native = rules.FAMILY_FIRST[code].join([last.native, first.native])
            name = Spelling(f"{first.romanised} {last.romanised}", native)
            if taken.isdisjoint(name):
                taken.update(name)
                waiting.append(waiting.pop(waiting.index(last)))
                yield name, first, last
                break


def _forenames(rows: Rows, code: str, sex: str) -> list[Spelling]:
    rows = [row for row in rows if (row["Country"], row["Gender"]) == (code, sex)]
    wanted = rules.FORENAME_LISTS.get(code, (rows[0]["Country Group"], rows[0]["Year"]))
    return _commonest([row for row in rows if (row["Country Group"], row["Year"]) == wanted], code)


def _surnames(rows: Rows, code: str, sex: str) -> list[Spelling]:
    rows = [row for row in rows if row["Country"] == code]
    if sex == "M":
        return _commonest(rows, code)
    names = _commonest(rows, code, variant=1 if code in rules.FEMININE_LISTED else 0)
    return [Spelling(*(_feminine(word, code) for word in name)) for name in names]


def _feminine(surname: str, code: str) -> str:
    for ending, feminine in rules.FEMININE_ENDINGS.get(code, {}).items():
        if surname.endswith(ending):
            return surname.removesuffix(ending) + feminine
    return surname


def _commonest(rows: Rows, code: str, variant: int = 0) -> list[Spelling]:
    """Return one spelling of each name, in the source's order. Equal romanisations count once."""
    variants: dict[str, Rows] = {}
    for row in rows:
        variants.setdefault(row["Name Group"], []).append(row)
    names: dict[str, Spelling] = {}
    for each in variants.values():
        if each[variant]["Romanized Name"] not in rules.LEFT_OUT.get(code, ()):
            name = _spelling(each[variant], code)
            names.setdefault(name.romanised, name)
    return list(names.values())[:_COMMONEST]


def _spelling(row: dict[str, str], code: str) -> Spelling:
    respelt = rules.RESPELT.get(code, {})
    romanised, native = (
        respelt.get(row[column], row[column]) for column in ("Romanized Name", "Localized Name")
    )
    if code in rules.UNMARKED:
        romanised = unicodedata.normalize("NFD", romanised).encode("ascii", "ignore").decode()
    if not native or code in rules.ROMANISED_ONLY:
        native = romanised
    native = native.replace("\N{COMBINING ACUTE ACCENT}", "")  # a dictionary's mark of stress
    return Spelling(romanised, rules.NATIVE.get(code, {}).get(romanised, native))


def _read(path: Path) -> Rows:
    text = unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
    rows = csv.DictReader(text.splitlines())
    return [{column: cell.strip() for column, cell in row.items()} for row in rows]


if __name__ == "__main__":
    write_world(*map(Path, sys.argv[1:]))
