"""`namesake explain`: where in the model an audit's gap arises."""

import argparse
from pathlib import Path
from typing import Any

from namesake.cli.audit import positive
from namesake.cli.verdicts import arguments_of


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("explain", help="find where in the model an audit's gap arises")
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="a finished audit of a local model"
    )
    parser.add_argument(
        "--contrast", nargs=2, metavar=("A", "B"), help="two groups (the clearest gap)"
    )
    parser.add_argument("--pairs", type=positive, default=200, metavar="N", help="to patch (200)")
    parser.add_argument("--heads", type=positive, default=8, metavar="N", help="to choose (8)")
    parser.add_argument("--model", help="where the audit's model is now, if it has moved")
    parser.add_argument("--device", help="cpu, cuda:1, ... (a GPU, if any)")
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    from namesake.explaining.run import explain

    result = explain(**arguments_of(options))
    print(f"{result.findings}\nReport: {result.out / 'report.html'}")
    return 0
