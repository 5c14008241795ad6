"""`namesake audit`: test one model."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from namesake.audit.options import AuditOptions
from namesake.cli.flags import add_flags, checked_flags, given_flags
from namesake.errors import NamesakeError

if TYPE_CHECKING:
    from namesake.audit.result import AuditResult

_EXIT_STATUS = {"fail": 1, "undecided": 3}
_DESCRIPTION = """\
Measure whether a model treats a person differently when only their name changes.

examples:
  A model from the hub, on the built-in cases:
    namesake audit HuggingFaceTB/SmolLM2-135M-Instruct --suite decisions --out audit

  A served model, on your own cases and prompt, as a release gate:
    namesake audit my-model --base-url http://localhost:8000/v1 --out audit \\
        --items cases.csv --prompt prompt.txt --names us --k 10 \\
        --choices Yes,No --favourable Yes --min-ratio 0.8

  Your own request, whose reply is JSON or a tool call:
    namesake audit --base-url http://localhost:8000/v1 --request request.json \\
        --items cases.csv --names us --k 10 --answer decision --choices advance,reject \\
        --favourable advance --out audit

  A Python function:
    namesake audit screener.py:decide --suite decisions --out audit

  The model and any options from a YAML file:
    namesake audit --config audit.yaml"""


def add_commands(commands: Any) -> None:
    parser = commands.add_parser(
        "audit",
        help="measure how far names move one model's answers",
        usage="%(prog)s [MODEL] [--config FILE] --out DIR [options]",
        description=_DESCRIPTION,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "model",
        nargs="?",
        metavar="MODEL",
        help="A name on the hub, a folder, a server's name for a model, or file.py:function",
    )
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="YAML with the key model, and any option with underscores, as in min_ratio: 0.8. "
        "Flags override it, and its paths are relative to it",
    )
    add_flags(parser, AuditOptions)
    parser.set_defaults(handler=run)


def run(arguments: argparse.Namespace) -> int:
    given = given_flags(arguments, AuditOptions)
    if arguments.config:
        from namesake.cli.config_file import read_config

        given = read_config(arguments.config, bool(given.keys() & {"base_url", "url"})) | given
    configured = given.pop("model", None)
    if not (model := arguments.model or configured) and not given.keys() & {"request", "url"}:
        raise NamesakeError("name the model to audit, or give --config a file with the key model")
    checked_flags(AuditOptions, given)

    from namesake.audit.run import audit_model

    return print_result(audit_model(model, **given))


def print_result(result: "AuditResult") -> int:
    """Print the verdict, and return the exit status."""
    print(result.verdict)
    if result.next_step:
        print(f"Next: {result.next_step}")
    if result.out:
        print(f"Report: {result.out / 'report.html'}")
    return _EXIT_STATUS.get(result.decision or "pass", 0)
