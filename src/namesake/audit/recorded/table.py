"""A table of outcomes that any system recorded: a row for each decision on a person."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from namesake.audit.design.groupings import split_columns
from namesake.audit.options import AnalyseOptions
from namesake.errors import InputError
from namesake.items.item import choice_key
from namesake.names.parts import split_name
from namesake.reading.categories import category_key, in_one_spelling, may_be_missing
from namesake.reading.grid import Layout
from namesake.reading.numbers import parse_number, read_number
from namesake.reading.rows import Row, header_key
from namesake.reading.tables import read_rows
from namesake.reporting.numbers import first_few
from namesake.stats.clusters import Sharing

logger = logging.getLogger(__name__)

_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_CASE_HEADERS = ("case", "case_id", "resume", "resume_id", "cv", "cv_id")
_SEGMENT_HEADERS, _SEX_HEADERS = ("segment",), ("sex", "gender")


@dataclass(frozen=True)
class Recorded:
    source: str
    rows: pd.DataFrame  # template, name, outcome as a number, and `written` as it stood
    groups: dict[str, pd.Series]  # by column
    left_out: int  # by `where`
    # These go by column too, and have empty text where a row has no value:
    case: dict[str, pd.Series]  # of one column at most
    segments: dict[str, pd.Series]
    other_groups: dict[str, pd.Series]  # that the user did not ask to compare
    # By option, a column headed like a case or a segment whose values cut across the templates.
    crossing: dict[str, str]

    @property
    def numbered_rows(self) -> pd.DataFrame:
        """The rows, with each template and name as its place in `sharing`."""
        return self.rows.assign(
            template=pd.factorize(self.rows["template"])[0],
            name=pd.factorize(self.rows["name"].str.casefold())[0],
        )

    @cached_property
    def sharing(self) -> Sharing:
        names = self.rows["name"].str.casefold().unique()
        return Sharing.of(self.of_templates(self.cases), zip(*map(split_name, names), strict=True))

    @property
    def cases(self) -> pd.Series:
        """Each row's case. A template that names none is a case of its own."""
        templates = self.rows["template"]
        cases = next(iter(self.case.values()), templates)
        return ("case " + cases).where(cases != "", "template " + templates)

    def of_templates(self, column: pd.Series) -> list[str]:
        """Return the column's value in the first row of each template."""
        return list(column[~self.rows["template"].duplicated()])


class Columns(NamedTuple):
    template: str  # this, `name` and `group` may list several, with commas
    name: str
    group: str
    outcome: str


def read_recorded(table: Path | pd.DataFrame, options: AnalyseOptions) -> Recorded:
    columns = Columns(*(getattr(options, option) for option in Columns._fields))
    if lacking := [f"--{option}" for option in Columns._fields if not getattr(options, option)]:
        cause = f"needs {' and '.join(lacking)}, to say which column is which"
        raise InputError(table if isinstance(table, Path) else "the table", cause)
    favourable, case, segment = options.favourable, options.case, options.segment
    everything = _rows(table, columns, options.encoding)
    source = everything[0].source
    fields = list(dict.fromkeys(field for row in everything for field in row.values))

    def found(option: str, text: str) -> list[str]:
        return [_field(source, fields, option, each) for each in split_columns(text, fields)]

    where: dict[str, list[str]] = {}
    for column, given in (options.where or {}).items():
        wanted = [given] if isinstance(given, str) else given
        where.setdefault(_field(source, fields, "where", column), []).extend(wanted)
    rows = _matching(everything, where)

    def cells(field: str) -> pd.Series:
        return pd.Series([_filled(row, field) for row in rows])

    def categories(field: str, column: pd.Series) -> pd.Series:
        return pd.Series(in_one_spelling(column.tolist(), field, source))

    def joined(option: str, text: str) -> pd.Series:
        first, *rest = map(cells, found(option, text))
        return first.str.cat(rest, sep=", ") if rest else first

    outcome = _field(source, fields, "outcome", columns.outcome)
    written = cells(outcome)
    # A mark such as "-" that is the only unfavourable outcome can only mean "no".
    if favourable is None or written.map(_key).nunique() > 2:
        _refuse_missing(rows, outcome, [*where.get(outcome, ()), favourable or ""])
    if favourable is None:
        values = pd.Series([_number(row, outcome) for row in rows])
    else:
        values = _is_favourable(source, outcome, written, favourable)
    frame = {"template": joined("template", columns.template), "name": joined("name", columns.name)}
    groups = {}
    for field in found("group", columns.group):
        _refuse_missing(rows, field, where.get(field, ()))
        groups[field] = categories(field, cells(field))
    recorded = pd.DataFrame(frame | {"outcome": values, "written": written})

    crossing: dict[str, str] = {}

    def optional(field: str) -> pd.Series:
        """Return a column that was not asked for, and so may have empty cells."""
        return pd.Series([row.text(field) for row in rows])

    def known(column: pd.Series) -> pd.Series:
        return column.mask(column.map(may_be_missing), "")

    def of_templates(option: str, given: str | None, unasked: list[str]) -> dict[str, pd.Series]:
        """Return the given column, or else those of `unasked` that have one value a template."""
        kept = {}
        for field in [_field(source, fields, option, given)] if given else unasked:
            column = cells(field) if given else optional(field)
            if option == "segment":  # NA may be a real one, and checking one more does no harm
                column = categories(field, column)
            elif given:
                _refuse_missing(rows, field, where.get(field, ()))
            else:
                column = known(column)
            column = column.where(column != "")
            values = column.groupby(frame["template"])
            if (counts := values.nunique()).max() == 1:
                kept[field] = values.transform("first").fillna("")
            elif given:
                cause = f"has several values of {field} in the template {counts.idxmax()!r}"
                raise InputError(source, f"{cause}; add {field} to --template")
            elif counts.sum() > column.nunique():  # else each value keeps to one template
                crossing[option] = field
        return kept

    def named(headers: Sequence[str]) -> list[str]:
        return [field for field in fields if header_key(field) in map(header_key, headers)]

    parts = found("template", columns.template)
    parts = sorted(parts, key=lambda field: -cells(field).nunique()) if len(parts) > 1 else []
    cases = dict(list(of_templates("case", case, [*named(_CASE_HEADERS), *parts]).items())[:1])
    segments = of_templates("segment", segment, [*named(_SEGMENT_HEADERS), *parts])
    sexes = [field for field in named(_SEX_HEADERS) if field not in groups]
    others = {field: categories(field, known(optional(field))) for field in sexes[:1]}
    left_out = len(everything) - len(rows)
    return Recorded(source, recorded, groups, left_out, cases, segments, others, crossing)


def _rows(table: Path | pd.DataFrame, columns: Columns, encoding: str | None) -> list[Row]:
    if isinstance(table, pd.DataFrame):
        if table.empty:
            raise InputError("the table", "has no rows")
        records = table.rename(columns=str).astype(object).where(table.notna().to_numpy(), None)
        return [
            Row("the table", f"row {n}", row) for n, row in enumerate(records.to_dict("records"))
        ]
    wanted = {header_key(each) for text in columns for each in (text, *text.split(","))}
    layout = Layout(
        lambda cells: len(wanted & {*map(header_key, cells)}) > 1,
        f"the columns {', '.join(columns)}",
    )
    return read_rows(table, layout, encoding)


def _field(source: str, fields: Sequence[str], option: str, column: str) -> str:
    alike = [field for field in fields if header_key(field) == header_key(column)]
    if column not in fields and len(alike) != 1:
        cause = f"has no column {column!r} for --{option}; its columns are: {', '.join(fields)}"
        raise InputError(source, cause)
    return column if column in fields else alike[0]


def _matching(rows: list[Row], where: Mapping[str, Sequence[str]]) -> list[Row]:
    """Return the rows that have one of the wanted values in every column of `where`."""
    kept, source = rows, rows[0].source
    for field, values in where.items():
        keys = {text: _key(text) for text in dict.fromkeys(row.text(field) for row in rows)}
        if absent := [value for value in values if _key(value) not in keys.values()]:
            cause = f"has no row whose {field} is {absent[0]!r}; it has {_examples(list(keys))}"
            raise InputError(source, cause)
        wanted = set(map(_key, values))
        kept = [row for row in kept if keys[row.text(field)] in wanted]
    if not kept:
        raise InputError(source, f"has no row that meets --where for {' and '.join(where)}")
    return kept


def _refuse_missing(rows: Sequence[Row], field: str, named: Sequence[str]) -> None:
    for row in rows:
        if may_be_missing(text := row.text(field), named):
            raise row.fault(
                f"its {field} is {text!r}, which may mean that it is missing. If so, delete such "
                "rows, or pass --where for each value to keep. If it is a real value, rename it, "
                "or name it in --where too"
            )


def _filled(row: Row, field: str) -> str:
    if text := row.text(field):
        return text
    raise row.fault(f"has no {field}; fill it in, or delete the row")


def _number(row: Row, field: str) -> float:
    if (word := _WORDS.get(_plain(row.text(field)))) is not None:
        return word
    advice = "if outcomes are words, pass the one that a person would want as --favourable"
    return read_number(row, field, advice)


def _is_favourable(source: str, field: str, written: pd.Series, favourable: str) -> pd.Series:
    matches = written.map(_key) == _key(favourable)
    if not matches.any():
        cause = f"has no {field} that is {favourable!r}, as --favourable says"
        raise InputError(source, f"{cause}; it has {_examples(written)}")
    if written[~matches].map(_key).nunique() > 1:
        logger.warning("%s: these count as unfavourable: %s", source, _examples(written[~matches]))
    return matches.astype(float)


def _key(text: str) -> str | float:
    """Return one value for 1, 1.0, TRUE and yes."""
    number = parse_number(text)
    return _WORDS.get(_plain(text), _plain(text)) if number is None else number


def _plain(text: str) -> str:
    return choice_key(category_key(text))


def _examples(values: Sequence[str] | pd.Series) -> str:
    return first_few(map(repr, dict.fromkeys(values)), 8)
