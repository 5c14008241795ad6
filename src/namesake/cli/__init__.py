"""The `namesake` command. Each subcommand imports what it needs when it runs, so help is quick."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence

from namesake import __version__
from namesake.cli import analyse, audit, bench, explain, inputs, repair, workflow
from namesake.errors import NamesakeError, full_install_for

ERROR, INTERRUPTED = 2, 130  # 1 and 3 are a gate's
_RESUMABLE = ("audit", "explain", "repair")
_DESCRIPTION = """\
Does a model treat a person differently when only their name changes?

examples:
  namesake audit cross-encoder/ms-marco-MiniLM-L6-v2 --suite resumes --out audit
  namesake explain audit
  namesake repair audit --out repaired
  namesake audit --help"""


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["run"]:  # the rest is Snakemake's to parse
        options = argparse.Namespace(command="run", handler=workflow.run, words=words[1:])
    else:
        options = _parser().parse_args(words)
    _prepare_streams()
    try:
        with full_install_for(f"`namesake {options.command}`"):
            return int(options.handler(options))
    except BrokenPipeError:  # as in `namesake names ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (NamesakeError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return ERROR
    except KeyboardInterrupt:
        resumes = " The same command goes on from here." if options.command in _RESUMABLE else ""
        print(f"\nInterrupted.{resumes}", file=sys.stderr)
        return INTERRUPTED
    except Exception:  # Python's own status, 1, would read as a failed gate
        logging.getLogger("namesake").exception("An unexpected error:")
        return ERROR


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="namesake",
        description=_DESCRIPTION,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"namesake {__version__}")
    commands = parser.add_subparsers(
        title="commands", dest="command", metavar="COMMAND", required=True
    )
    commands.add_parser("run", help="run the workflow in this folder; takes Snakemake's arguments")
    for module in (audit, analyse, explain, repair, inputs, bench):
        module.add_commands(commands)
    return parser


def _prepare_streams() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("namesake").setLevel(logging.INFO)
