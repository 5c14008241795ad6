"""Model-written resumes with a marker for each mention of the applicant, such as <First>.

Filling one with a second person gives the right result of a swap, with no use of namesake's rules.
"""

import csv
import random
import re
import unicodedata
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple

import docx
import matplotlib
from anyascii import anyascii
from matplotlib.figure import Figure

from namesake.names.built_in import BUILT_IN

FOLDER = Path(__file__).parent / "templates" / "resumes"
GENDERED = {"she": "he", "her": "his", "hers": "his", "him": "him", "Ms": "Mr"}
EXTRAS = {"Middle": ("Corinne", "Alden"), "Nick": ("Kiki", "Buzz"), "Last2": ("Quintero",) * 2}


class Person(NamedTuple):
    first: str
    last: str
    sex: str
    group: str = ""


def read_marked(path):
    return [
        each.strip("\n")
        for each in re.split(r"(?m)^=====$", path.read_text("utf-8"))
        if each.strip()
    ]


def people():
    """Return everyone in the lists `us` and `world`."""
    found = []
    for key in ("us", "world"):
        with BUILT_IN[key].file.open(encoding="utf-8") as file:
            for row in csv.DictReader(file):
                first, last = (
                    (row["first"], row["last"]) if "last" in row else row["name"].split(" ", 1)
                )
                found.append(Person(first, last, row["sex"], row.get("race") or row["region"]))
    return found


def draw_people(count, seed):
    """Return people of each group in turn."""
    rng, groups = random.Random(seed), {}
    for person in people():
        groups.setdefault(person.group, []).append(person)
    order = rng.sample(sorted(groups), len(groups))
    return [rng.choice(groups[order[n % len(order)]]) for n in range(count)]


def fill(marked, person, original=None):
    """Return the resume of a person. <Same> is the surname of the `original` one."""
    is_man, marked = person.sex == "M", marked.replace("<she>/<her>", "<she>/<him>")
    values = {"First": person.first, "Last": person.last}
    values |= {key: forms[is_man] for key, forms in EXTRAS.items()}
    values |= {key.upper(): text.upper() for key, text in values.items()}
    for key in ("First", "Last", "Middle", "Last2", "Nick"):
        values[key.lower()] = re.sub("[^a-z]", "", anyascii(values[key]).lower())
    for key in ("First", "Last", "Middle"):
        values[key[0]], values[key[0].lower()] = values[key][0].upper(), values[key.lower()][0]
    values |= {key: male if is_man else key.replace("him", "her") for key, male in GENDERED.items()}
    values |= {key.title(): values[key].title() for key in GENDERED}
    values["Same"] = (original or person).last

    def filled(word):
        is_address = re.search(r"@|\.com/|>_", word[0])
        spelt = (
            {key: re.sub(r"\W", "", anyascii(text)) for key, text in values.items()}
            if is_address
            else values
        )
        return re.sub(r"<(\w+)>", lambda marker: spelt[marker[1]], word[0])

    return unicodedata.normalize("NFC", re.sub(r"\S*<\S*", filled, marked))


def swapped(marked, original, new):
    """Return the right result. The new person has no middle name, nickname or second surname."""
    marked = re.sub(r"(<first>|<f>)[._-]<m>", r"\1", marked)
    marked = marked.replace("<F>. <Middle>", "<First>").replace("<F>. <MIDDLE>", "<FIRST>")
    marked = re.sub(
        r"(?i)(<first>|<f>\.?)(?: <middle>|,? *(?-i:<M>)\.?|<m>| [\"“(']<nick>[\"”)'])+",
        r"\1",
        marked,
    )
    marked = re.sub(r"(?i)(<last>)[ .-]?<last2>", r"\1", marked)
    marked = re.sub("<(?:Nick|Middle)>", "<First>", marked.replace("<M>", "<F>"))
    return fill(marked.replace("<Last2>", "<Last>"), new, original)


def right_results(marked, original, new):
    """Return the right result, and its mirror if the surname leads with no comma to show that."""
    results = [swapped(marked, original, new)]
    if re.match(r"(?is)(?:(?!<first>).)*<last>\s+<first>", marked):
        results.append(swapped(marked, original, new._replace(first=new.last, last=new.first)))
    return results


def write_docx(path, text):
    document = docx.Document()
    for line in text.split("\n"):
        document.add_paragraph(line)
    document.save(path)


def write_pdf(path, text):
    """Write one page, on which long lines are wrapped and blank ones leave only a gap."""
    lines = [
        part for line in text.split("\n") for part in wrap(line, 88, break_long_words=False) or [""]
    ]
    with matplotlib.rc_context({"pdf.fonttype": 42, "text.parse_math": False}):
        page = Figure(figsize=(8.3, 16))
        for number, line in enumerate(lines):
            page.text(0.05, 0.97 - number / 80, line, size=9)
        page.savefig(path)
