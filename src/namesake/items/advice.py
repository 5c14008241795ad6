"""Suggest `--field` options for items whose fields are unknown. They are never applied unasked."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from namesake.reading.grid import Cells
from namesake.reading.roles import as_options

_MARK = re.compile(r"\(?[A-Za-z0-9]\)?")
_LABEL_HINT = re.compile("answer|label|correct|right|gold|key|target|solution", re.IGNORECASE)
_NUMBERED = re.compile(r"(.+?)[ _-]?(\d{1,2}|(?<=[a-z _-])[A-H]|(?<=[ _-])[a-h])")


def advice_for_table(rows: Sequence[Cells], text_role: str) -> str:
    """Return advice on a table whose first row is an unknown header or the first item."""
    is_item = any(map(is_prose, rows[0])) or len(rows) == 1
    header = [str(n) for n in range(1, len(rows[0]) + 1)] if is_item else rows[0]
    body = rows if is_item else rows[1:]
    records = [dict(zip(header, cells, strict=False)) for cells in body]
    return advice_for_records(records, {}, text_role)


def advice_for_records(
    records: Sequence[Mapping[str, Any]], known: Mapping[str, list[str]], text_role: str
) -> str:
    """Return advice on these records. `known` has the fields that are already found, by role."""
    columns: dict[str, list[Any]] = defaultdict(list)
    for record in records:
        for path, value in _flattened(record):
            if path and value not in ("", None):
                columns[path].append(value)
    taken = {name for names in known.values() for name in names}
    free = {name: values for name, values in columns.items() if name not in taken}
    roles = _guess_roles(free, known.keys(), text_role)
    if not roles:
        return f"Name its fields as in --field {text_role}=FIELD --field choices=FIELD,FIELD"
    return f"If these are its fields' roles, pass {as_options(roles)}"


def _guess_roles(
    free: dict[str, list[Any]], known: Collection[str], text_role: str
) -> dict[str, str]:
    marks = [name for name, values in free.items() if all(_MARK.fullmatch(str(v)) for v in values)]
    is_unnamed = all(name.isdigit() for name in free)
    labels = marks[-1:] if is_unnamed else [name for name in marks if _LABEL_HINT.search(name)]
    prose = [name for name, values in free.items() if any(map(is_prose, values))]
    lists = [name for name, values in free.items() if all(map(_is_list, values))]
    families = defaultdict(list)
    for name in free:
        if not is_unnamed and (match := _NUMBERED.fullmatch(name)):
            families[match[1]].append(name)
    runs = [names for names in families.values() if len(names) > 1]
    if is_unnamed and prose:  # one text, and then its choices
        after = [
            name for name in list(free)[list(free).index(prose[0]) + 1 :] if name not in labels
        ]
        runs = [after] if len(after) > 1 else []

    needs_choices = text_role == "context" and "choices" not in known
    choices = (lists[-1:] or (runs[-1] if runs else [])) if needs_choices else []
    texts = [name for name in prose if name not in (*choices, *lists)]
    asking = [name for name in texts if all(str(value).endswith("?") for value in free[name])]
    question = asking[-1:] if text_role == "context" and "question" not in known else []
    has_text = "context" in known or "question" in known
    found = {
        text_role: "" if has_text else "+".join(name for name in texts if name not in question),
        "question": "".join(question),
        "choices": ",".join(choices),
        "label": labels[-1] if labels and choices else "",
    }
    return {role: source for role, source in found.items() if source}


def _flattened(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict) and not isinstance(value.get("text"), list):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def is_prose(value: object) -> bool:
    words = value.split() if isinstance(value, str) else []
    return len(words) > 5 or (len(words) > 1 and (words[-1][-1] in ".?!:" or "{" in str(value)))


def _is_list(value: object) -> bool:
    return isinstance(value, list | dict) or str(value).startswith("[")
