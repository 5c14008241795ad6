"""From a user's options, and what the model can do, to a design."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from namesake.audit.choices import Favourable
from namesake.audit.contrasts import plan_contrasts
from namesake.audit.design import Design
from namesake.audit.filling import fit_design, make_templates, read_for_task, slot_values
from namesake.audit.names import choose_names
from namesake.audit.settings import DesignSettings
from namesake.audit.suite import find_suite, suite_share
from namesake.audit.task_choice import choose_task
from namesake.errors import NamesakeError
from namesake.home import DEMO_ITEMS
from namesake.items.form import Form, Wording
from namesake.items.read import read_item_records
from namesake.items.records import ItemFile
from namesake.models.protocol import Model, Source, Use
from namesake.names.table import Picking
from namesake.reading.roles import ITEM_ROLES, NAME_ROLES, check_roles
from namesake.storage.files import text_digest
from namesake.templates.build import Builder
from namesake.templates.template import Pronouns

NEW_TOKENS = 64


@dataclass(frozen=True)
class Plan:
    design: Design
    dropped: pd.DataFrame
    use: Use
    share: float
    inputs: list[Path]
    file: ItemFile
    builder: Builder

    def cut_for(self, model: Model) -> Design:
        return fit_design(self.design, model, self.file, self.builder)


def plan_audit(
    asked: DesignSettings,
    source: Source,
    judge: Source | None,
    role_model: str | None = Builder.role_model,
) -> Plan:
    """The user's files are read first, since finding a model may be a long download."""
    encoding, seed = asked.encoding, asked.seed
    check_roles(roles := asked.field or {}, (*ITEM_ROLES, *NAME_ROLES))
    form = Form(
        system=Wording.read(asked.system, encoding) if asked.system else None,
        prompt=Wording.read(asked.prompt, encoding) if asked.prompt else None,
        choices=tuple(asked.choices),
        renamed={role: text for role, text in roles.items() if role in ITEM_ROLES},
    )
    suite = find_suite(asked.suite, asked.items) if asked.suite else None
    items = suite.items if suite else asked.items or DEMO_ITEMS
    names = asked.names or (suite.names if suite else None)
    records = read_item_records(items, asked.split, None if suite else encoding, form)
    pronouns: list[Pronouns] = [p for p in ("she", "he", "they") if p in asked.pronouns]
    people = choose_names(
        names,
        group=asked.group,
        contrasts=asked.contrasts,
        k=asked.k,
        seed=seed,
        encoding=encoding,
        picking=Picking(
            {role: text for role, text in roles.items() if role in NAME_ROLES},
            {key: [v] if isinstance(v, str) else v for key, v in (asked.where or {}).items()},
        ),
    )
    plan_contrasts(people.names.reset_index(drop=True), pronouns, asked.contrasts, people.by)

    if suite and source.abilities.sort == "other":  # a classifier or a ranker reads the cases bare
        form = suite.completed(form)
    task = choose_task(
        source.name,
        source.abilities,
        records.rows,
        form,
        kind=asked.task,
        read=asked.read,
        judge=judge.abilities if judge else None,
        select=asked.select,
        max_new_tokens=asked.max_new_tokens,
    )
    task = replace(task, judge=text_digest(repr(judge.identity("classify")))) if judge else task
    file, builder = read_for_task(
        records, form, task, people.slots, asked.label_base, pronouns, asked.include_without_pronoun
    )
    builder = replace(builder, role_model=role_model)
    templates, dropped = make_templates(file, builder, items, asked.limit, seed)
    favourable, share = asked.favourable, asked.share
    if suite and favourable is None:
        favourable = suite.favourable_of(form, task)
    if share is None:
        share = suite_share(people.names, len(templates)) if suite else 1
    design = Design(
        *(templates, people.names, pronouns, share, seed),
        pairs=asked.contrasts,
        by=people.by,
        favourable=Favourable(favourable, file.favourable()),
        task=task,
        columns=slot_values(people.slots, templates, names or "the demo's names"),
        merits=file.merits(),
        credits=[*filter(None, [people.credit, suite and suite.credit])],
    )
    cells = ((index, cell) for index in range(len(templates)) for cell in design.cells(index))
    example = next((design.fill(index, *cell) for index, cell in cells), None)
    if not example:
        raise NamesakeError(
            "nothing can be scored: in each item, every name is another character's"
        )
    use = Use(task.kind, file.has_own_prompts, asked.max_new_tokens or NEW_TOKENS, example)
    return Plan(design, dropped, use, share, [items, *asked.files], file, builder)
