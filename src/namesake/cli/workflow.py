"""`namesake run`: the packaged workflow, in the current folder."""

import argparse
import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

from namesake.home import WORKFLOW

_PACKAGED = re.compile(r"(?P<flag>--[a-z-]+=)?(?P<path>(config|workflow/profiles)/[\w.-]+)/?")
_CHOOSES_CORES = re.compile(r"--(cores|jobs|profile|workflow-profile|executor)(=.*)?|-[cje].*")


def run(arguments: argparse.Namespace) -> NoReturn:
    if not find_spec("snakemake"):
        raise ModuleNotFoundError(name="snakemake")
    os.execv(sys.executable, command(arguments.words))


def command(words: list[str]) -> list[str]:
    cores = [] if any(map(_CHOOSES_CORES.fullmatch, words)) else ["--cores=all"]
    snakefile = f"--snakefile={WORKFLOW / 'Snakefile'}"
    return [sys.executable, "-P", "-m", "snakemake", snakefile, *cores, *map(_resolved, words)]


def _resolved(word: str) -> str:
    """Return the packaged file for a word such as config/paper.yaml, unless this folder has it."""
    match = _PACKAGED.fullmatch(word)
    if match and not Path(match["path"]).exists() and (WORKFLOW / match["path"]).exists():
        return f"{match['flag'] or ''}{WORKFLOW / match['path']}"
    return word
