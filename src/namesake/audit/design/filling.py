"""The design's texts: templates from items, what fills their slots, and cutting them to fit."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from namesake.audit.design.design import Design
from namesake.audit.design.inputs import Inputs
from namesake.audit.tasks.protocol import Task
from namesake.errors import InputError, full_install_for
from namesake.items.form import BRACES
from namesake.items.records import ItemFile
from namesake.models.protocol import Model, TooLong
from namesake.seeding import subset
from namesake.templates.build import Builder, UnknownSlot
from namesake.templates.dropped import dropped_table
from namesake.templates.plain_text.whole_name import owner_of
from namesake.templates.template import Columns, Pronouns, Template

logger = logging.getLogger(__name__)


def builder_for(
    inputs: Inputs,
    file: ItemFile,
    task: Task,
    pronoun_sets: Sequence[Pronouns],
    include_without_pronoun: bool,
) -> Builder:
    """Return what makes templates of these items for these people."""
    # A story is asked for a pronoun, as in the study. A resume seldom has one.
    is_story = task.needs_pronoun and not file.has_own_prompts
    return Builder(
        include_without_pronoun=include_without_pronoun or not is_story,
        pronoun_sets=pronoun_sets,
        columns=inputs.columns,
        wording=" ".join(wording.text for wording in inputs.form.wordings),
    )


def make_templates(
    file: ItemFile, builder: Builder, source: Path, limit: int | None, seed: int
) -> tuple[list[Template], pd.DataFrame]:
    """Return the templates, and the table of the items that are left out."""
    try:
        with full_install_for("Finding the person in an item that has no {name} slot"):
            usable, unusable = builder.build(file.items)
    except UnknownSlot as error:
        raise file.fault(error.item, error.cause) from error
    for template in usable if builder.wording else ():
        text = file.longest_text(template.id)
        if not template.name and not BRACES.search(text) and (owner := owner_of(text)):
            raise file.fault(
                template.id,
                f"is about {' '.join([owner[0], *owner[1]])}, who would stay while the prompt's "
                "slot changes; take the slot out of the prompt, or write slots in the item",
            )
    templates = subset(usable, limit, seed, "templates")
    dropped = dropped_table(unusable, usable, templates)
    if not templates:
        raise InputError(source, _why_none_usable(dropped))
    others = " (dropped.tsv will say why the others are not)" if len(dropped) else ""
    logger.info("%d of %d items are templates%s.", len(templates), len(file.items), others)
    return templates, dropped


def slot_values(
    people: pd.DataFrame, templates: Sequence[Template], source: Path | str
) -> dict[str, Columns]:
    """Return, for each name, its values in the columns that the templates use as slots.

    Scores are stored by name, so a name must not have two values.
    """
    used = sorted({column for template in templates for column in template.columns})
    if not used:
        return {}
    people = people.assign(first=people.get("first", people["name"]))
    rows = people[["name", *used]].drop_duplicates()
    for column in used:
        if len(blank := rows["name"][rows[column] == ""]):
            cause = f"{blank.iloc[0]!r} has no {column}, which the items need; fill it in"
            raise InputError(source, cause)
        if len(twice := rows.drop_duplicates(["name", column]).loc[lambda r: r.duplicated("name")]):
            raise InputError(
                source,
                f"has {twice['name'].iloc[0]!r} with two values of {column}, which the items use. "
                "Give each row a name of its own, such as the whole name",
            )
    return rows.set_index("name").to_dict("index")


def fit_design(design: Design, model: Model, file: ItemFile, builder: Builder) -> Design:
    """Cut each item that is too long after one word, which is the same for every name.

    An item that no cut can save stays whole, and is then reported as too long.
    """

    def excess(index: int, template: Template) -> float:
        """Return the share of the longest version's tokens that does not fit."""
        cells = design.cells(index)
        try:
            model.prepare([template.fill(n, p, design.columns.get(n, {})) for n, p in cells])
        except TooLong as error:
            return 1 - (error.limit or model.traits.max_length) / error.tokens
        return 0

    def shortened(index: int, whole: Template) -> Template | None:
        template, words = whole, len(file.longest_text(whole.id).split())
        while over := excess(index, template):
            # Short of the estimate, so as to come up to the limit from above.
            words -= math.ceil(0.8 * over * words)
            built = builder.build([file.shortened(whole.id, words)])[0] if words > 0 else []
            if not built or built[0].name != whole.name:  # the cut took the person away
                return None
            template = built[0]
        return None if template is whole else template

    found = [shortened(index, template) for index, template in enumerate(design.templates)]
    templates = [new or old for new, old in zip(found, design.templates, strict=True)]
    return replace(design, templates=templates, shortened=[each.id for each in found if each])


def _why_none_usable(dropped: pd.DataFrame) -> str:
    reasons = ", ".join(f"{n} {reason}" for reason, n in dropped["reason"].value_counts().items())
    first = dropped.iloc[0]
    cause = f"has no usable item ({reasons}). Item {first['id']}: {first['detail']}"
    if (dropped["reason"] == "no_pronoun").any():
        cause += " --include-without-pronoun takes items with a name alone."
    return cause
