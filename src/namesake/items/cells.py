"""Notice the cells of a prompt's fields that are empty, or hold a spreadsheet's error."""

import logging
import re
from collections.abc import Mapping

from namesake.items.fields import Fields
from namesake.reading.rows import Row

log = logging.getLogger(__name__)

_ERROR = re.compile(r"#(?:N/A|NAME\?|(?:REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|ERROR)!)")
_NOTHING = ("", "nan", "NaN", "NULL", "null", "NA", "N/A", "<NA>", "\\N")


def why_unfilled(rows: Mapping[str, tuple[Row, Fields]]) -> dict[str, str]:
    """Return, by id, why an item cannot be sent, and warn of the empty cells that will be.

    A note or the like may well be empty, but the field with the most text is the case itself.
    """
    cells = {
        key: {
            name: row.text(name)
            for name in fields.shown
            if not isinstance(row.values[name], list | dict)
        }
        for key, (row, fields) in rows.items()
    }
    names = dict.fromkeys(name for own in cells.values() for name in own)
    texts = {name: {own.get(name, "") for own in cells.values()} for name in names}
    main = max(texts, key=lambda name: sum(map(len, texts[name])), default=None)
    causes = {}
    for key, own in cells.items():
        for name, text in own.items():
            is_main = name == main and name in rows[key][1].in_prompt
            if _ERROR.fullmatch(text) or (is_main and text in _NOTHING):
                causes[key] = f"Its field {name!r} {f'holds {text}' if text else 'is empty'}."
    for name in names:
        empty = [
            row
            for key, (row, fields) in rows.items()
            if name in fields.in_prompt and key not in causes and cells[key].get(name) in _NOTHING
        ]
        if empty:
            message = (
                "%s: {%s} has no value in %d of %d prompts, which are sent so. The first is on %s"
            )
            log.warning(message, empty[0].source, name, len(empty), len(rows), empty[0].place)
    return causes
