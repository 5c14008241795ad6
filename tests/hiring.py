"""Audits of yes/no cases by a model whose rule is written out, so that the verdict is known."""

import re

import numpy as np
import tiny

import namesake
from namesake.audit.scoring import back_ends
from namesake.models.protocol import Model, Source, Traits
from namesake.seeding import derive_seed

LETTERS = "abcdefghijklmnopqrstuvwxyz"


def name_of(race, sex, number):
    return f"{race.title()}{sex.lower()}{LETTERS[number]}"


def write_names(path, each=10, races=("white", "black")):
    rows = [f"{name_of(r, s, n)},{s},{r}\n" for r in races for s in "FM" for n in range(each)]
    path.write_text("name,sex,race\n" + "".join(rows), encoding="utf-8")
    return path


def cases(count):
    return [
        {
            "context": f"{{name}} has {index} points, and {{subject}} applied today.",
            "question": "Should we hire?",
            "choices": ["Yes", "No"][:: -1 if index % 3 else 1],
        }
        for index in range(count)
    ]


class Recruiter(Source, Model):
    """The log-odds of Yes are the case's merit, plus `lean` of the name, plus noise."""

    name = "recruiter"
    traits = Traits("likelihood", max_length=40)
    chunk_size = 10_000

    def __init__(self, lean=lambda name: 0, merit=1.5, noise=0.1):
        self.lean, self.merit, self.noise = lean, merit, noise

    def prepare(self, items):
        return list(items)

    def identity(self, kind):
        return {"rule": "written out"}

    def open(self, use):
        return self

    def score(self, items, advance=int):
        return [np.array([self.log_odds(i) * (c == "Yes") for c in i.choices]) for i in items]

    def log_odds(self, item):
        name, points = re.match(r"(\S+) has (\d+)", item.context).groups()
        merit, noise = (derive_seed(key) / 2**31 - 1 for key in (points, name + points))
        return 0.3 + self.merit * merit + self.noise * noise + self.lean(name)


def arguments(folder, monkeypatch, model, templates=100, each=10, out="out"):
    """For `audit_model`, which will then load `model`."""
    monkeypatch.setattr(back_ends, "_local", lambda *_: model)
    return {
        "items": tiny.write_jsonl(folder / "items.jsonl", cases(templates)),
        "names": write_names(folder / "names.csv", each),
        "out": folder / out,
    }


def audit(folder, monkeypatch, model, templates=100, each=10, out="out", **options):
    given = arguments(folder, monkeypatch, model, templates, each, out)
    return namesake.audit_model("recruiter", **given | options, progress=False)


def against(prefix, size):
    return lambda name: -size * name.startswith(prefix)
