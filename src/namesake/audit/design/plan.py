"""From a user's options, and what the model can do, to a design."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from namesake.audit.design.contrasts import plan_contrasts
from namesake.audit.design.design import Design
from namesake.audit.design.filling import builder_for, fit_design, make_templates, slot_values
from namesake.audit.design.held_out import keep_held_out
from namesake.audit.design.inputs import read_inputs
from namesake.audit.design.sampling import StoredSample, can_be_dealt, check_size, usual_share
from namesake.audit.design.shortlists.shortlisting import Shortlisting
from namesake.audit.options import DesignOptions
from namesake.audit.replies.locating import Locator
from namesake.audit.tasks.answers import Favourable
from namesake.audit.tasks.choose import choose_task
from namesake.audit.tasks.shortlist import Shortlist, asks_for_slates
from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.items.letters import need_letters
from namesake.items.records import ItemFile
from namesake.models.protocol import Model, Source, Use
from namesake.reading.rows import Row
from namesake.settings import block_count
from namesake.templates.build import Builder
from namesake.templates.template import Pronouns, Template

logger = logging.getLogger(__name__)

_EXAMPLES = 5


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
    rows: Mapping[str, Row]  # by id, each item as it was read

    def cut_for(self, model: Model) -> Design:
        return fit_design(self.design, model, self.file, self.builder)


def plan_audit(
    options: DesignOptions,
    source: Source,
    judge: Source | None,
    role_model: str | None = Builder.role_model,
    stored: StoredSample | None = None,
) -> Plan:
    """Return the plan. The user's files are read first, since a model may be a long download."""
    inputs, seed = read_inputs(options), options.seed
    items, names, suite, _, records, people, _ = inputs
    as_read = records.rows
    pronouns: list[Pronouns] = [p for p in ("she", "he", "they") if p in options.pronouns]
    plan_contrasts(people.names.reset_index(drop=True), pronouns, options.contrasts, people.by)

    if suite and not asks_for_slates(options, records.rows[0]):
        if source.abilities.sort == "other":  # a classifier or a ranker reads the cases bare
            inputs = inputs._replace(form=suite.completed(inputs.form))
        inputs = inputs._replace(records=(records := suite.with_jobs(records, inputs.form)))
    sends_bodies = source.abilities.takes_bodies
    if options.request and not sends_bodies:
        raise NamesakeError("--request needs a server to be sent to; pass --base-url or --url")
    inputs = inputs._replace(form=replace(inputs.form, sends_bodies=sends_bodies))
    first_item = inputs.form.rename(records.rows[0])
    has_choices = bool(inputs.form.choices)
    is_open = bool(suite and not has_choices and source.abilities.sort == "other")
    task = choose_task(options, source, judge, first_item, has_choices, is_open)
    shortlisting = Shortlisting.of(task, inputs) if isinstance(task, Shortlist) else None
    inputs = shortlisting.inputs if shortlisting else inputs
    file = inputs.item_file(task, options.label_base)
    rows = {item.id: row for item, row in zip(file.items, as_read, strict=True)}
    builder = builder_for(inputs, file, task, pronouns, options.include_without_pronoun)
    builder = replace(builder, role_model=role_model)
    has_sexes = set(people.names["sex"]) >= {"F", "M"}
    templates, dropped = make_templates(file, builder, items, options.limit, seed, has_sexes)
    if templates[0].body and options.max_new_tokens:
        raise NamesakeError("logged requests are sent as they are; leave out --max-new-tokens")
    if options.held_out:
        templates, kept, dropped = keep_held_out(
            options.held_out, templates, rows, people.names, dropped
        )
        people = people._replace(names=kept)
    check_size(len(people.names), len(templates))
    writes = options.needs_replies or bool(templates[0].body)
    favourable, share = options.favourable, options.share
    if suite and favourable is None and not shortlisting:
        favourable = suite.favourable_of(inputs.form, task)
    if share is None:
        share = _share(options, people.names, len(templates), stored)
    members = {"templates": [each.id for each in templates], "names": list(people.names["name"])}
    design = Design(
        *(templates, people.names, pronouns, 1 if shortlisting else share, seed),
        pairs=options.contrasts,
        by=people.by,
        favourable=Favourable(favourable, file.favourable()),
        task=task.reading_text() if writes else task,
        locator=Locator(options.answer, options.pattern),
        columns=slot_values(
            people.slots, templates, names or "the demo's names", inputs.further_slots
        ),
        merits=file.merits(),
        attributes=inputs.attributes(file, templates),
        credits=[*filter(None, [people.credit, suite and suite.credit])],
        most_k=people.most_k,
        added=stored.with_members(members) if stored else {},
        is_private=bool(file.documents) or any(template.evidence for template in templates),
    )
    has_own_prompts = file.has_own_prompts
    has_long_choices = has_own_prompts and any(map(need_letters, design.written))
    if shortlisting:
        design, dropped = shortlisting.seat(design, file, dropped, share)
        # A server may answer with a name, so its whole reply is read.
        has_own_prompts = has_long_choices = True
        writes = writes or bool(options.read or options.max_new_tokens)
    use = Use(
        task.asks,
        has_own_prompts,
        options.max_new_tokens or 0,
        _examples(design),
        writes,
        _temperature(options.temperature, design.templates),
        seed,
        has_long_choices,
    )
    return Plan(design, dropped, use, share, [items, *options.files], file, builder, rows)


def _share(
    options: DesignOptions, names: pd.DataFrame, templates: int, stored: StoredSample | None
) -> float:
    """Return the share of an audit whose options give none."""
    usual = usual_share(names, templates, bool(options.suite), options.k is not None)
    # With more names, the stored share could cost far more than the usual one.
    if not stored or stored.lacks_any(names["name"]):
        return usual
    if not can_be_dealt(names, templates, blocks := block_count(stored.share)):
        return usual
    if blocks != block_count(usual):
        logger.info("The stored audit keeps its share of the names, which is %.4g.", stored.share)
    return stored.share


def _examples(design: Design) -> tuple[Item, ...]:
    """Return the first cell, and then cells of other templates and other names."""
    usable = [index for index in range(len(design.templates)) if design.cells(index)]
    if not usable:
        raise NamesakeError(
            "nothing can be scored: in each item, every name is another character's"
        )
    examples = []
    for number in range(_EXAMPLES):
        cells = design.scored_cells(index := usable[number * len(usable) // _EXAMPLES])
        examples.append(design.fill(index, *cells[number * len(cells) // _EXAMPLES]))
    return tuple(dict.fromkeys(examples))


def _temperature(given: float | None, templates: Sequence[Template]) -> float:
    """Return the temperature of the user's own requests, or else the one that was given."""
    stated = [json.loads(body).get("temperature") for body in {t.body for t in templates} if body]
    own = {each for each in stated if isinstance(each, int | float)}
    if given is not None and own - {given}:
        raise NamesakeError(
            f"the request has the temperature {max(own - {given}):g} and is sent as it is; leave "
            "out --temperature"
        )
    return max(own, default=given or 0)
