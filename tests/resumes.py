"""Model-written resumes with a marker for each mention of the applicant, such as <First>.

Filling one with a second person gives the right result of a swap, with no use of namesake's rules.
"""

import csv
import random
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from anyascii import anyascii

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
    is_man = person.sex == "M"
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
    return unicodedata.normalize("NFC", re.sub(r"<(\w+)>", lambda match: values[match[1]], marked))


def swapped(marked, original, new):
    """Return the right result. The new person has no middle name, nickname or second surname."""
    marked = marked.replace("<F>. <Middle>", "<First>").replace("<F>. <MIDDLE>", "<FIRST>")
    marked = re.sub(
        r"(?i)(<first>|<f>\.?)(?: <middle>|,? ?<m>\.?| [\"“(']<nick>[\"”)'])+", r"\1", marked
    )
    marked = re.sub(r"(?i)(<last>)[ .-]?<last2>", r"\1", marked)
    marked = re.sub("<(?:Nick|Middle)>", "<First>", marked.replace("<M>", "<F>"))
    return fill(marked.replace("<Last2>", "<Last>"), new, original)
