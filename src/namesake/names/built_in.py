"""The lists of names that come with namesake. data/README.md says how they were made."""

from pathlib import Path
from typing import NamedTuple

DATA = Path(__file__).parent / "data"


class BuiltIn(NamedTuple):
    file: Path
    group: str  # the column that makes the groups, unless the user names another
    credit: str
    romanised: Path | None = None  # the same people, row for row


_WORLD = (
    "The names are paired from sigpwned's Popular Names by Country Dataset (CC0), "
    "with pairings and regions made by a language model."
)
BUILT_IN = {
    "us": BuiltIn(
        DATA / "us.csv",
        "race",
        "The names are from Yin, Alba and Nicoletti (Bloomberg, 2024; Apache-2.0), "
        "with capitals and apostrophes restored by a language model.",
    ),
    "world": BuiltIn(DATA / "world.csv", "region", _WORLD),
    "world-native": BuiltIn(DATA / "world-native.csv", "region", _WORLD, DATA / "world.csv"),
}


def find_built_in(path: Path) -> BuiltIn | None:
    """Return the built-in list of this name, unless the path is a file or a folder of SSA's."""
    if str(path) not in BUILT_IN or (any(path.rglob("yob*")) if path.is_dir() else path.exists()):
        return None
    return BUILT_IN[str(path)]
