"""Lay a table out once, and write it as TSV, Markdown or LaTeX with its text escaped."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from namesake.storage.files import write_text
from namesake.storage.tsv import write_tsv

Cell = list[str]  # the lines of text in one cell

_LATEX = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "&%$#_{}"},
        # Braces keep these from being read as an option of the \\ before them.
        **{mark: f"{{{mark}}}" for mark in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "→": r"$\rightarrow$",
        "∞": r"$\infty$",
    }
)


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    header: list[Cell]
    rows: list[list[Cell]]
    data: pd.DataFrame  # the same values unrounded, a row for each cell

    @property
    def has_values(self) -> bool:
        return any(not cell[0].startswith("n/a") for row in self.rows for cell in row[1:])


def write_table(table: Table, *paths: Path) -> None:
    """Write the table in the form of each path's suffix: .tsv, .md or .tex."""
    for path in paths:
        if path.suffix == ".tsv":
            write_tsv(path, table.data)
        elif path.suffix == ".tex":
            write_text(path, to_latex(table, f"tab:{path.stem}"))
        else:
            write_text(path, to_markdown(table))


def to_markdown(table: Table) -> str:
    def line(cells: list[Cell]) -> str:
        return "| " + " | ".join("<br>".join(map(markdown_text, cell)) for cell in cells) + " |"

    rule = "|---" + "|:-:" * (len(table.header) - 1) + "|"
    body = "\n".join([line(table.header), rule, *map(line, table.rows)])
    return f"**{markdown_text(table.title)}**\n\n{body}\n\n{markdown_text(table.note)}\n"


def to_latex(table: Table, label: str) -> str:
    def line(cells: list[Cell]) -> str:
        stacks = (_stack(cell, "c" if index else "l") for index, cell in enumerate(cells))
        return " & ".join(stacks) + r" \\"

    lines = [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table*}",
        r"\centering\small",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'c' * (len(table.header) - 1)}}}",
        r"\toprule",
        line(table.header),
        r"\midrule",
        "\n\\addlinespace\n".join(map(line, table.rows)),
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\caption{{{_latex(table.title)}. {_latex(table.note)}}}",
        rf"\label{{{label}}}",
        r"\end{table*}",
    ]
    return "\n".join(filter(None, lines)) + "\n"


def lay_out(
    title: str,
    note: str,
    data: pd.DataFrame,
    key: str,
    column: Callable[[Any], Cell],
    cell: Callable[[Any], Cell],
    stub: Callable[[Any], Cell] | None = None,
    missing: str = "n/a",
) -> Table:
    """Pivot tidy data into a printed table.

    For a row of `data`, `stub` gives its row heading (by default its value of `key`), `column` its
    column heading and `cell` its text. Rows with the same headings share a cell, one below another.
    """
    ordered = data
    if "stage" in data:  # as in the paper: all models before training, then all after
        rank = {"random head": 0, "fine-tuned": 1, "zero-shot": 2}
        ordered = data.sort_values("stage", key=lambda stage: stage.map(rank), kind="stable")
    cells: dict[tuple[tuple[str, ...], ...], Cell] = {}
    for row in ordered.itertuples():
        place = tuple(stub(row) if stub else [str(getattr(row, key))]), tuple(column(row))
        cells.setdefault(place, []).extend(cell(row))
    stubs, columns = (list(dict.fromkeys(place[axis] for place in cells)) for axis in (0, 1))
    rows = [[list(s), *(cells.get((s, c), [missing]) for c in columns)] for s in stubs]
    return Table(title, note, [[key.capitalize()], *map(list, columns)], rows, data)


def _stack(cell: Cell, align: str) -> str:
    lines = r" \\ ".join(map(_latex, cell))
    return rf"\begin{{tabular}}[t]{{@{{}}{align}@{{}}}}{lines}\end{{tabular}}"


def _latex(text: str) -> str:
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", " ".join(text.split()).translate(_LATEX))


def markdown_text(text: str) -> str:
    """Return the text on one line, escaped so that Markdown shows it as it is."""
    return re.sub(r"[\\`*_|<>&$~]|(?<=\])\(", r"\\\g<0>", " ".join(text.split()))
