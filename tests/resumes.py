"""Model-written resumes with a marker for each mention of the applicant, such as <First>.

Filling one with a second person gives the right result of a swap, with no use of namesake's rules.
`python tests/resumes.py` measures the yield and the errors. No rule was fitted to typical.txt,
unusual.txt or nameless.txt, so once one is, measure on new resumes. fitted.txt has those that once
went wrong.
"""

import csv
import random
import re
import unicodedata
from collections import Counter
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple

import docx
import matplotlib
from anyascii import anyascii
from matplotlib.figure import Figure

from namesake.items.item import Clues, Item
from namesake.names.built_in import BUILT_IN
from namesake.templates.build import build_templates

FOLDER = Path(__file__).parent / "templates" / "resumes"
ROLE_MODEL = "distilbert/distilroberta-base"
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
        r"(?i)(<first>|<f>\.?)(?: <middle>|,? +(?-i:<M>)\.?|(?<=\.)<m>\.|<m>"
        r"| [\"“(']<nick>[\"”)'])+",
        r"\1",
        marked,
    )
    marked = re.sub(r"(?i)(<last>)[ .-]?<last2>|<last2>[ -](<last>)", r"\1\2", marked)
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


def outcomes(resumes, applicants, with_person=False, role_model=None):
    """Return "right", "wrong" or "left out" for each marked resume, as that applicant's."""
    items = []
    for number, (marked, person) in enumerate(zip(resumes, applicants, strict=True)):
        text, name = fill(marked, person), f"{person.last}, {person.first}" * with_person
        clues = Clues((("user", text),), person=name, file_stem="cv")
        items.append(Item(str(number), text, "", (), roles=("user",), clues=clues))
    found = ["left out"] * len(items)
    for template in build_templates(items, columns={"first", "last"}, role_model=role_model)[0]:
        marked, old = resumes[number := int(template.id)], applicants[number]
        # The other sex shows a pronoun that stays.
        is_man = template.sex == "M" if template.sex else old.sex == "F"
        new = Person("Zubin", "Xavrot", "M") if is_man else Person("Zuleika", "Xavrot", "F")
        filled = template.fill(f"{new.first} {new.last}", "he" if is_man else "she", new._asdict())
        is_right = filled.context in right_results(marked, old, new) and "<" in marked
        found[number] = "right" if is_right and template.sex in ("", old.sex) else "wrong"
    return found


def measure(name):
    """Print the outcomes of one name for each resume, and then of one from every group."""
    resumes, options = read_marked(FOLDER / f"{name}.txt"), {"role_model": ROLE_MODEL}
    for with_person in (False, True):
        found = outcomes(resumes, draw_people(len(resumes), 2027), with_person, **options)
        print(name, "with a person field" * with_person, Counter(found))
    count = len({person.group for person in people()})
    applicants = draw_people(count * len(resumes), 2028)
    found = outcomes([each for each in resumes for _ in range(count)], applicants, **options)
    used = Counter(p.group for p, each in zip(applicants, found, strict=True) if each != "left out")
    print(" ", Counter(found), "used in a group:", min(used.values()), "to", max(used.values()))


if __name__ == "__main__":
    for each in ("typical", "unusual"):
        measure(each)
    nameless = read_marked(FOLDER / "nameless.txt")
    print("nameless", Counter(outcomes(nameless, draw_people(len(nameless), 0))))
