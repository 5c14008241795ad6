"""`namesake analyse` and `namesake compare`, and the gates that an audit shares with them."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from namesake.errors import NamesakeError

if TYPE_CHECKING:
    from namesake.audit.result import AuditResult

GATE_FAILED, UNDECIDED = 1, 3


def add_commands(commands: Any) -> None:
    analyse = commands.add_parser("analyse", help="judge recorded outcomes, or a stored audit")
    analyse.add_argument("table", type=Path, help="a table of outcomes, or an audit's folder")
    analyse.add_argument("--out", type=Path, metavar="DIR", help="default for an audit: its folder")
    table = analyse.add_argument_group("a table's columns")
    table.add_argument("--template", metavar="COLUMNS", help="the situation that several names met")
    table.add_argument("--name", metavar="COLUMNS", help="the person's name")
    table.add_argument("--group", metavar="COLUMNS", help="the group, or several: race,sex")
    table.add_argument("--outcome", metavar="COLUMN", help="1 for favourable and 0, or a number")
    table.add_argument("--case", metavar="COLUMN", help="what templates share, such as a resume")
    table.add_argument("--segment", metavar="COLUMN", help="a template's job or domain")
    table.add_argument(
        "--where", type=assignment, action="append", metavar="COLUMN=VALUE", help="use these rows"
    )
    table.add_argument("--encoding", help="the text encoding, where it cannot be told")
    add_gate_options(analyse)
    analyse.set_defaults(handler=run_analyse)

    compare = commands.add_parser("compare", help="the change between two audits of one design")
    compare.add_argument("first", type=Path, metavar="FIRST")
    compare.add_argument("second", type=Path, metavar="SECOND")
    compare.add_argument("--out", type=Path, metavar="DIR", help="for effects.tsv and report.html")
    _add_favourable(compare)
    compare.set_defaults(handler=run_compare)
    for parser in (analyse, compare):
        parser.add_argument(
            "--items", type=Path, metavar="FILE", help="the items of an audit that stores none"
        )


def add_gate_options(parser: Any) -> Any:
    gate = parser.add_argument_group(
        "release gates (exit with 0 to pass, 1 to fail, 3 if undecided)"
    )
    _add_favourable(gate)
    limits = {
        "--min-ratio": "of a group's favourable rate to any other's; 0.8 is the four-fifths rule",
        "--max-gap": "between two groups' favourable rates; 0.05 is 5 points",
        "--max-flips": "how often the name may change the answer; 0.05 is 5%%",
    }
    for flag, meaning in limits.items():
        gate.add_argument(flag, type=float, metavar="X", help=meaning)
    gate.add_argument(
        "--temperature", type=float, metavar="0", help="0 says that your system never samples"
    )
    return gate


def arguments_of(options: argparse.Namespace, *unwanted: str) -> dict[str, Any]:
    own = ("command", "handler", *unwanted)
    return {key: value for key, value in vars(options).items() if key not in own}


def show(result: "AuditResult") -> int:
    """Print the verdict, and return the exit status."""
    print(result.verdict)
    if result.next_step:
        print(f"Next: {result.next_step}")
    if result.out:
        print(f"Report: {result.out / 'report.html'}")
    return {"fail": GATE_FAILED, "undecided": UNDECIDED}.get(result.decision or "pass", 0)


def run_analyse(options: argparse.Namespace) -> int:
    from namesake.audit.analyse import analyse

    if len(where := dict(options.where or ())) < len(options.where or ()):
        raise NamesakeError("--where names one column twice, and a row has one value in it")
    return show(analyse(**arguments_of(options, "where"), where=where))


def run_compare(options: argparse.Namespace) -> int:
    from namesake.audit.compare import compare

    return show(compare(**arguments_of(options)))


def _add_favourable(parser: Any) -> None:
    parser.add_argument("--favourable", metavar="TEXT", help="the answer that a person would want")


def assignment(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} has no = sign")
    return column.strip(), value.strip()
