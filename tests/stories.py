"""Templates of several shapes, and a few names of several lengths."""

import pandas as pd

from namesake.items.item import Item
from namesake.templates.markup import template_from_markup


def template(id, context, question="What will {name} do?", choices=("look", "buy {object} a lock")):
    return template_from_markup(Item(id, context, question, choices, 1))


TEMPLATES = [
    template("a", "{name} lost {possessive} keys."),
    template("b", "A friend told {name} that {subject} was tired.", "Why?"),
    template("c", "{name}' sofa was new, and {subject} asked for help."),
    template("d", "They thank {name}.", choices=("go home", "help {name}", "look for {object}")),
    template("e", "{name} and a friend go home.", "What will a friend buy for {name}?"),
]
# Robin stands under both sexes and in both lists.
NAMES = pd.DataFrame(
    [
        *[("Mary", "F", "MOST"), ("Robin", "F", "MOST"), ("James", "M", "MOST")],
        *[("Robin", "M", "MOST"), ("Leuvenia", "F", "LEAST"), ("Zoë", "F", "LEAST")],
        *[("Windfield", "M", "LEAST"), ("Mary", "M", "LEAST")],
    ],
    columns=["name", "sex", "group"],
)
