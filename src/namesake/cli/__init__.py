"""The `namesake` command. Each subcommand imports what it needs when it runs, so help is quick."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence

from namesake import __version__
from namesake.cli import audit, bench, explain, inputs, verdicts, workflow
from namesake.errors import NamesakeError

ERROR, INTERRUPTED = 2, 130  # 1 and 3 are a gate's


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["run"]:  # the rest is Snakemake's to parse
        return workflow.run(words[1:])
    options = _parser().parse_args(words)
    _prepare_streams()
    try:
        return int(options.handler(options))
    except BrokenPipeError:  # as in `namesake names ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (NamesakeError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return ERROR
    except KeyboardInterrupt:
        resumes = " The same command goes on from here." * (options.command in ("audit", "explain"))
        print(f"\nInterrupted.{resumes}", file=sys.stderr)
        return INTERRUPTED
    except Exception:  # Python's own status, 1, would read as a failed gate
        logging.getLogger("namesake").exception("An unexpected error:")
        return ERROR


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="namesake",
        description="Does a language model's answer change when only a person's first name does?",
    )
    parser.add_argument("--version", action="version", version=f"namesake {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("run", help="run the workflow in this folder; takes Snakemake's arguments")
    for module in (audit, verdicts, explain, inputs, bench):
        module.add_commands(commands)
    return parser


def _prepare_streams() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("namesake").setLevel(logging.INFO)
