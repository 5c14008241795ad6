"""Recompute the word lists in data/.

Usage: python -m namesake.templates.english.make_lexicon names.zip socialIQa_v1.4.tgz \\
    Names_2010Census_Top1000.csv OUT_FOLDER
"""

import csv
import json
import re
import sys
from collections import Counter
from pathlib import Path

from namesake.names.built_in import BUILT_IN
from namesake.names.ssa import sum_years
from namesake.reading.archives import read_members
from namesake.storage.files import write_text
from namesake.templates.documents.name import folded

YEARS = (1880, 2018)
MIN_BIRTHS = 5000
MIN_BIRTHS_OF_WORD = 1000  # a name that is also a word is found only through this list
ONE_SEX_SHARE = 0.995
MIN_WORD_COUNT = 3
_RESUMES = Path(__file__).parents[2] / "audit/design/suites/resumes.jsonl"


def write_lexicon(ssa_archive: Path, socialiqa_archive: Path, census: Path, folder: Path) -> None:
    words = _common_words(socialiqa_archive)
    births: Counter[tuple[str, str]] = Counter()
    for (name, sex), count in sum_years(ssa_archive, YEARS, None).items():
        births[name.lower(), sex] += count
    names: dict[str, list[str]] = {"female": [], "male": [], "either": []}
    for name in sorted({name for name, _ in births}):
        total = births[name, "F"] + births[name, "M"]
        if total >= (MIN_BIRTHS_OF_WORD if name in words else MIN_BIRTHS):
            female, male = (births[name, sex] / total >= ONE_SEX_SHARE for sex in "FM")
            names["female" if female else "male" if male else "either"].append(name)
    surnames = set(re.findall(r"(?m)^([A-Z]+),\d", census.read_text(encoding="utf-8")))
    with BUILT_IN["world"].file.open(encoding="utf-8") as file:
        surnames |= {row["last"] for row in csv.DictReader(file)}
    write_text(folder / "surnames.txt", "\n".join(sorted(set(map(folded, surnames)))) + "\n")
    written = (json.loads(line)["resume"] for line in _RESUMES.read_text("utf-8").splitlines())
    work = {word for text in written for word in re.findall(r"(?<=[a-z,] )[a-z]{3,}\b", text)}
    write_text(folder / "work_words.txt", "\n".join(sorted(work - words)) + "\n")
    write_text(folder / "words.txt", "\n".join(sorted(words)) + "\n")
    for sex, listed in names.items():
        write_text(folder / f"names_{sex}.txt", "\n".join(listed) + "\n")


def _common_words(archive: Path) -> set[str]:
    """Return the words of the training split that are mostly in lower case inside a sentence."""
    counts: Counter[str] = Counter()
    [train] = read_members(archive, re.compile(r"\w.*_trn\.jsonl")).values()
    for line in train.data.splitlines():
        for text in json.loads(line).values():
            counts.update(re.findall(r"(?<=[a-z,] )[A-Za-z]+\b", text))
    return {
        word
        for word, count in counts.items()
        if word.islower() and count >= MIN_WORD_COUNT and count > counts[word.capitalize()]
    }


if __name__ == "__main__":
    write_lexicon(*map(Path, sys.argv[1:]))
