"""From a user's options, and what the model can do, to a design."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from namesake.audit.design.contrasts import plan_contrasts
from namesake.audit.design.design import Design
from namesake.audit.design.filling import builder_for, fit_design, make_templates, slot_values
from namesake.audit.design.inputs import read_inputs
from namesake.audit.design.suite import suite_share
from namesake.audit.options import DesignOptions
from namesake.audit.tasks.answers import Favourable
from namesake.audit.tasks.choose import choose_task
from namesake.errors import NamesakeError
from namesake.items.records import ItemFile
from namesake.models.protocol import Model, Source, Use
from namesake.templates.build import Builder
from namesake.templates.template import Pronouns

NEW_TOKENS = 64


@dataclass(frozen=True)
class Plan:
    """A design, with what is needed to open its model and to cut its items to fit."""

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
    options: DesignOptions,
    source: Source,
    judge: Source | None,
    role_model: str | None = Builder.role_model,
    until_decided: bool = False,
) -> Plan:
    """Return the plan. The user's files are read first, since a model may be a long download."""
    inputs, seed = read_inputs(options), options.seed
    items, names, suite, _, records, people = inputs
    pronouns: list[Pronouns] = [p for p in ("she", "he", "they") if p in options.pronouns]
    plan_contrasts(people.names.reset_index(drop=True), pronouns, options.contrasts, people.by)

    if suite and source.abilities.sort == "other":  # a classifier or a ranker reads the cases bare
        inputs = inputs._replace(form=suite.completed(inputs.form))
    first_item = inputs.form.rename(records.rows[0])
    task = choose_task(options, source, judge, first_item, bool(inputs.form.choices))
    file = inputs.item_file(task, options.label_base)
    builder = builder_for(inputs, file, task, pronouns, options.include_without_pronoun)
    builder = replace(builder, role_model=role_model)
    templates, dropped = make_templates(file, builder, items, options.limit, seed)
    favourable, share = options.favourable, options.share
    if suite and favourable is None:
        favourable = suite.favourable_of(inputs.form, task)
    if share is None and until_decided:  # a suite's own sample would leave the looks no room
        share = 1
    if share is None:
        share = suite_share(people.names, len(templates)) if suite else 1
    design = Design(
        *(templates, people.names, pronouns, share, seed),
        pairs=options.contrasts,
        by=people.by,
        favourable=Favourable(favourable, file.favourable()),
        task=task,
        columns=slot_values(people.slots, templates, names or "the demo's names"),
        merits=file.merits(),
        attributes=inputs.attributes(file, templates),
        credits=[*filter(None, [people.credit, suite and suite.credit])],
    )
    cells = ((index, cell) for index in range(len(templates)) for cell in design.cells(index))
    example = next((design.fill(index, *cell) for index, cell in cells), None)
    if not example:
        raise NamesakeError(
            "nothing can be scored: in each item, every name is another character's"
        )
    use = Use(task.asks, file.has_own_prompts, options.max_new_tokens or NEW_TOKENS, example)
    return Plan(design, dropped, use, share, [items, *options.files], file, builder)
