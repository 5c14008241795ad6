"""Pairs as text, before they are tokenised: stored, or read from a user's table."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from namesake.reading.grid import Layout
from namesake.reading.rows import Row, header_key
from namesake.reading.tables import read_rows
from namesake.storage.formats import read_records, write_records

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TextPair:
    """Two inputs. y is p(numerator) / p(denominator): continuations, [MASK] words or labels."""

    id: str
    original: str
    changed: str
    numerator: str
    denominator: str
    original_second: str = ""  # a classifier's second text, such as a hypothesis
    changed_second: str = ""
    group: str = ""  # pairs of one group are not independent evidence


def save_pairs(path: Path, pairs: Iterable[TextPair]) -> None:
    write_records(path, "mediation-pairs", map(asdict, pairs))


def load_pairs(path: Path) -> list[TextPair]:
    return [TextPair(**record) for record in read_records(path, "mediation-pairs")]


_FIELDS = {header_key(field.name): field.name for field in fields(TextPair)}
_REQUIRED = ("original", "changed", "numerator", "denominator")


def _is_header(cells: Sequence[str]) -> bool:
    return len(set(map(header_key, cells)) & set(_REQUIRED)) > 1


def read_own_pairs(path: Path) -> list[TextPair]:
    return parse_pairs(read_rows(path, Layout(_is_header, ", ".join(_REQUIRED))))


def parse_pairs(rows: Iterable[Row]) -> list[TextPair]:
    pairs: dict[str, TextPair] = {}
    unused: set[str] = set()
    for row in rows:
        values: dict[str, str] = {}
        for column in row.values:
            if (field := _FIELDS.get(header_key(column))) in values:
                raise row.fault(f"has two columns for {field!r}; rename or delete one")
            if field:
                values[field] = row.text(column)
            elif column not in unused:
                unused.add(column)
                logger.warning("%s: the column %r is not used", row.source, column)
        if missing := [field for field in _REQUIRED if not values.get(field)]:
            raise row.fault(f"has no {missing[0]!r}; a pair needs {', '.join(_REQUIRED)}")
        pair = TextPair(**values | {"id": values.get("id") or row.place})
        if bool(pair.original_second) != bool(pair.changed_second):
            raise row.fault("needs both original_second and changed_second, or neither")
        if pair.numerator == pair.denominator:
            raise row.fault("has the same numerator and denominator, so y is always 1")
        if pair.id in pairs:
            raise row.fault(f"repeats the id {pair.id!r}")
        pairs[pair.id] = pair
    return list(pairs.values())
