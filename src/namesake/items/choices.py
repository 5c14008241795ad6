"""Choices as data sets write them: a list of texts, or texts with marks such as A and B."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from namesake.reading.rows import Row

_VALUE = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[\w.+-]++"""
_BEFORE_ANOTHER = re.compile(rf"""({_VALUE})(\s+(?=['"\w.+-]))?""")


class Choices(NamedTuple):
    texts: list[Any]
    marks: list[Any]  # by which the item's label may name them; empty if they have none


class _WithoutCalls(ast.NodeTransformer):
    """numpy wraps values, as in array([...], dtype=object) and np.str_("a")."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        return self.visit(node.args[0]) if node.args else node


def parsed(row: Row, field: str) -> Any:
    """A cell's list or mapping, which a CSV file holds as JSON or as Python or numpy print it."""
    if not isinstance(value := row.values[field], str):
        return value
    text = row.text(field)
    faults = (ValueError, TypeError, SyntaxError, RecursionError, MemoryError)
    with suppress(*faults):
        return json.loads(text)
    # numpy writes no commas, and Python would then join the texts into one.
    text = _BEFORE_ANOTHER.sub(lambda match: match[1] + "," * bool(match[2]), text)
    with suppress(*faults), warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(_WithoutCalls().visit(ast.parse(text, mode="eval")))
    return value


def listed(row: Row, field: str, example: str) -> list[Any]:
    if not isinstance(value := parsed(row, field), list):
        raise row.fault(f"{field!r} is not a list such as {example}")
    return value


def read_choices(row: Row, field: str) -> Choices:
    match value := parsed(row, field):
        case {"text": list(texts)}:  # the hub's
            marks = value.get("label") or []
        case [dict(), *_] if all(isinstance(each, dict) for each in value):  # AI2's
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


def with_texts(value: Any, texts: Sequence[str]) -> Any:
    """Choices of the same shape as the parsed `value`."""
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


def unnested(row: Row) -> Row:
    """CommonsenseQA, ARC and OpenBookQA keep the stem and the choices inside the question."""
    inner = row.values.get("question")
    if not isinstance(inner, dict) or "stem" not in inner or inner.keys() & row.values.keys():
        return row
    hoisted = {"question" if key == "stem" else key: value for key, value in inner.items()}
    return Row(row.source, row.place, row.values | hoisted)
