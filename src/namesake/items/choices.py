"""Read choices as data sets write them: a list of texts, or texts with marks such as A and B."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from namesake.reading.rows import Row

_VALUE = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[\w.+-]++"""
_VALUE_AND_GAP = re.compile(rf"""({_VALUE})(\s+(?=['"\w.+-]))?""")


class Choices(NamedTuple):
    texts: list[Any]
    marks: list[Any]  # such as A and B, which the label may use; empty if there are none


class _WithoutCalls(ast.NodeTransformer):
    """Unwraps the values that numpy prints as array([...], dtype=object) or np.str_("a")."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        return self.visit(node.args[0]) if node.args else node


def parse_cell(row: Row, field: str) -> Any:
    """Return a cell's list or mapping, which a CSV file holds in JSON, Python or numpy syntax."""
    if not isinstance(value := row.values[field], str):
        return value
    text = row.text(field)
    faults = (ValueError, TypeError, SyntaxError, RecursionError, MemoryError)
    with suppress(*faults):
        return json.loads(text)
    # numpy writes no commas, and Python would then join the texts into one.
    text = _VALUE_AND_GAP.sub(lambda match: f"{match[1]}," if match[2] else match[1], text)
    with suppress(*faults), warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(_WithoutCalls().visit(ast.parse(text, mode="eval")))
    return value


def read_list(row: Row, field: str, example: str) -> list[Any]:
    if not isinstance(value := parse_cell(row, field), list):
        raise row.fault(f"{field!r} is not a list such as {example}")
    return value


def read_choices(row: Row, field: str) -> Choices:
    match value := parse_cell(row, field):
        case {"text": list(texts)}:  # as on Hugging Face
            marks = value.get("label") or []
        case [dict(), *_] if all(isinstance(each, dict) for each in value):  # as in AI2's data sets
            if not all("text" in each for each in value):
                option = f"--field choices={field}.KEY"
                raise row.fault(f"{field!r} has a choice with no 'text'; add it, or pass {option}")
            texts, marks = ([each.get(key) for each in value] for key in ("text", "label"))
        case dict() if value and all(re.fullmatch(r"[A-Za-z]|\d", str(key)) for key in value):
            texts, marks = list(value.values()), list(value)
        case list():
            texts, marks = value, []
        case _:
            raise row.fault(f'{field!r} is not a list such as ["yes", "no"]')
    if ... in texts:
        raise row.fault(f"{field!r} was printed with ... in place of some choices; save them all")
    if marks and (not isinstance(marks, list) or len(marks) != len(texts)):
        raise row.fault(f"{field!r} does not have one label for each of its {len(texts)} texts")
    return Choices(texts, marks)


def replace_choices(value: Any, texts: Sequence[str]) -> Any:
    """Return the parsed choices `value` in its own shape, but with these texts."""
    match value:
        case {"text": list(), "label": list(marks)}:
            return value | {"text": list(texts), "label": marks[: len(texts)]}
        case {"text": list()}:
            return value | {"text": list(texts)}
        case dict():
            return dict(zip(value, texts, strict=False))
        case [dict(), *_]:
            return [each | {"text": text} for each, text in zip(value, texts, strict=False)]
    return list(texts)


def flatten_question(row: Row) -> Row:
    """Lift the stem and choices out of a nested question, as CommonsenseQA and ARC have it."""
    inner = row.values.get("question")
    if not isinstance(inner, dict) or "stem" not in inner or inner.keys() & row.values.keys():
        return row
    hoisted = {"question" if key == "stem" else key: value for key, value in inner.items()}
    return Row(row.source, row.place, row.values | hoisted)
