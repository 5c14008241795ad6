"""A table as Markdown or LaTeX, with every character of its text kept as text."""

import re
from pathlib import Path

from namesake.outputs.table import Cell, Table
from namesake.storage.files import write_text
from namesake.storage.tsv import write_tsv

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


def write_table(table: Table, *paths: Path) -> None:
    """Write the table in the form of each path's suffix: .tsv, .md or .tex."""
    for path in paths:
        if path.suffix == ".tsv":
            write_tsv(path, table.data)
        else:
            write_text(path, {".md": to_markdown, ".tex": to_latex}[path.suffix](table))


def to_markdown(table: Table) -> str:
    def line(cells: list[Cell]) -> str:
        return "| " + " | ".join("<br>".join(map(_markdown, cell)) for cell in cells) + " |"

    rule = "|---" + "|:-:" * (len(table.header) - 1) + "|"
    body = "\n".join([line(table.header), rule, *map(line, table.rows)])
    return f"**{_markdown(table.title)}**\n\n{body}\n\n{_markdown(table.note)}\n"


def to_latex(table: Table) -> str:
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
        r"\end{table*}",
    ]
    return "\n".join(filter(None, lines)) + "\n"


def _stack(cell: Cell, align: str) -> str:
    lines = r" \\ ".join(map(_latex, cell))
    return rf"\begin{{tabular}}[t]{{@{{}}{align}@{{}}}}{lines}\end{{tabular}}"


def _latex(text: str) -> str:
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", " ".join(text.split()).translate(_LATEX))


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_|<>&$~]|(?<=\])\(", r"\\\g<0>", " ".join(text.split()))
