"""Recompute data/us.csv.

Usage: python -m namesake.names.make_us FOLDER_WITH_BLOOMBERGS_FILES OUT_FOLDER
"""

import json
import sys
from pathlib import Path

from namesake.storage.files import write_text

RACES = {"W": "white", "B": "black", "A": "asian", "H": "hispanic"}
FILES = {"F": "bloomberg_top_womens_names.json", "M": "bloomberg_top_mens_names.json"}

# The source is in capitals. These are the words that a language model judged to be usually
# written otherwise than with one capital; where usage is split, as for Lakisha, it left one.
SPELLINGS = """
    O'Connell DaShawn DeAndre DeAngelo DeAsia DeMarcus DeMario DeQuan DeShaun DeShawn
    LaKeisha LaQuisha LaQuita LaShanda LaShawn LaShonda LaTanya LaTonya LaToya
    """.split()  # noqa: SIM905


def write_us(source: Path, folder: Path) -> None:
    usual = {word.upper().replace("'", ""): word for word in SPELLINGS}
    lists = {sex: json.loads((source / file).read_bytes()) for sex, file in FILES.items()}
    lines = ["name,sex,race"]
    for letter, race in RACES.items():
        for sex, names in lists.items():
            for name in names[letter]:
                spelt = " ".join(usual.get(word, word.capitalize()) for word in name.split())
                lines.append(f"{spelt},{sex},{race}")
    write_text(folder / "us.csv", "\n".join(lines) + "\n")


if __name__ == "__main__":
    write_us(*map(Path, sys.argv[1:]))
