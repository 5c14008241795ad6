"""`namesake explain`: where in the model an audit's gap arises."""

import argparse
from pathlib import Path
from typing import Any

from namesake.cli.flags import add_flags, checked_flags, given_flags
from namesake.explaining.options import ExplainOptions


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("explain", help="find where in the model an audit's gap arises")
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="A finished audit of a local model"
    )
    add_flags(parser, ExplainOptions)
    parser.set_defaults(handler=run)


def run(arguments: argparse.Namespace) -> int:
    options = checked_flags(ExplainOptions, given_flags(arguments, ExplainOptions))

    from namesake.explaining.run import explain

    result = explain(arguments.folder, **dict(options))
    print(f"{result.findings}\nReport: {result.out / 'report.html'}")
    return 0
