"""An audit's evidence: its groups, read in each way in which harm could hide from a mean."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from namesake.audit.design.contrasts import Grouping, all_names, plan_groupings
from namesake.audit.design.design import Design
from namesake.audit.design.groupings import SEX
from namesake.audit.estimates.estimate import Estimates
from namesake.audit.estimates.estimator import Estimator, Pronouns
from namesake.audit.estimates.groups import Groups
from namesake.audit.estimates.segments import merit_levels, testable_segments
from namesake.audit.outcomes import Grid, Layers
from namesake.audit.store.finished import StoredAudit
from namesake.audit.store.version_1 import doubts_about_stored
from namesake.audit.verdict.drift import changed_midway, cut_prompts, timeline_of
from namesake.audit.verdict.evidence import Evidence, Objection, Part
from namesake.audit.verdict.free_text import unlike_wording, unsteady_judge
from namesake.audit.verdict.gate import Gate
from namesake.audit.verdict.reasons import Words
from namesake.audit.verdict.sufficiency import insufficiencies, left_out
from namesake.stats.looks import WHOLE
from namesake.stats.measures import MISSING, Mean

_CUTS = {"top quarter": 0.25, "top tenth": 0.1}
_MOST_OTHERS = 36  # groups of one column that are compared unasked


def objections_to_run(audit: StoredAudit, grid: Grid) -> list[Objection]:
    """Return the objections to how an audit was made, which its outcomes alone do not show."""
    return [
        *doubts_about_stored(audit.design, audit.folder, audit.record),
        *left_out(grid, audit.dropped),
        *audit.design.task.objections(audit.design, audit.scores),
        *cut_prompts(audit.run),
        *changed_midway(audit.design, audit.run, timeline_of(grid, audit.scores, audit.run)),
    ]


def gather_evidence(
    estimates: Estimates,
    gate: Gate,
    arguments: Mapping[str, object] = {},
    objections: Sequence[Objection] = (),
) -> Evidence:
    """Return the evidence. The audit's `arguments` tell the user's choices from defaults."""
    estimator, grid, effects = estimates.estimator, estimates.grid, estimates.effects
    design = grid.design
    claimed, others = groupings_to_judge(design, gate, arguments)
    groupings = estimator.groups(claimed)
    look = design.look or WHOLE
    is_noise = effects["kind"].isin(["noise", "rounding"]) & (effects["measure"] == "flip_rate")
    # An early look has few repeats, or none, so a system's noise may be far above their estimate.
    is_unmeasured = estimates.run.is_remote and not is_noise.any()
    found = Evidence(
        Words(design.outcome_words, design.is_share, bool(design.pairs)),
        groupings,
        repeat_flips=effects["first"][is_noise].sum(),
        most_repeat_flips=1 if is_unmeasured else effects["high"][is_noise].sum(),
        objections=[
            *objections,
            *insufficiencies(estimates),
            *unsteady_judge(effects),
            *unlike_wording(estimates, gate),
        ],
        look=look,
    )
    if gate.max_flips is not None:
        found = _with_flips(found, estimates, gate)
    if not design.has_direction:
        return found
    if grid.mass and not grid.marks and not _choices_hold_name(design):
        found = replace(found, mass=_rates(estimator, claimed, grid.mass, reach=0))
    if not gate.compares_groups:
        return found

    others += _by_pronouns(design)
    # A look at a few templates could hardly show a segment's failure, so the claims get its chance.
    parts = [] if look.templates else list(_segments(design, groupings))
    if design.answers.selection and arguments.get("select") is None:
        parts += _cuts(estimator, claimed)
    found = replace(found, parts=parts, others=estimator.groups(others))
    if grid.chances and gate.temperature != 0:
        found = replace(found, sampled=_rates(estimator, claimed, grid.chances))
    if not design.favoured and "refused" in estimator.marks:
        answered = {key: 1 - refused for key, refused in grid.marks["refused"].items()}
        found = replace(found, answering=_rates(estimator, claimed, answered))
    return found


def groupings_to_judge(
    design: Design, gate: Gate, arguments: Mapping[str, object]
) -> tuple[list[Grouping], list[Grouping]]:
    """Return the groups of the claims, and the others, where a clear failure is an objection."""
    is_chosen = bool(arguments.get("group") or design.pairs)
    wider = with_sexes(design) if gate.compares_groups else []
    claimed = design.groupings if is_chosen or not wider else wider
    others = [each for each in wider if is_chosen and not _is_covered(each, claimed)]
    return claimed, [*others, *_by_other_column(design)]


def _with_flips(found: Evidence, estimates: Estimates, gate: Gate) -> Evidence:
    """Add the flip rate, which for a system that samples is net of the flips on a repeat."""
    estimator, repeats = estimates.estimator, estimates.repeat_flips
    flips, fewest = estimator.flips(), estimator.fewest_flips()
    is_sampled = estimates.run.temperature if gate.temperature is None else gate.temperature
    if not is_sampled or repeats is None:
        return replace(found, flips=flips, fewest_flips=fewest)
    return replace(
        found,
        words=replace(found.words, is_net=True),
        flips=estimator.less_repeats(flips, repeats),
        fewest_flips=fewest and estimator.less_repeats(fewest, repeats),
        repeat_flips=0,
        most_repeat_flips=0,
    )


def with_sexes(design: Design) -> list[Grouping]:
    """Return every pair of the design's groups, of the sexes, and of their intersections."""
    by = design.by or (("group",) if (design.names["group"] != "").any() else ())
    if {"F", "M"} <= set(design.names[SEX]) and SEX not in by:
        by = (*by, SEX)
    found = plan_groupings(design.names, design.pronoun_sets, (), by)
    return [each for each in found if len(each.lists) <= _MOST_OTHERS]


def _is_covered(grouping: Grouping, claimed: Sequence[Grouping]) -> bool:
    pairs = {frozenset(pair) for each in claimed for pair in each.pairs}
    return all(frozenset(pair) in pairs for pair in grouping.pairs)


def _by_other_column(design: Design) -> Iterator[Grouping]:
    for column, groups in design.attributes.other_groups.items() if design.attributes else ():
        names = design.names[["name", SEX]].assign(group=design.names["name"].map(groups))
        found = plan_groupings(names, design.pronoun_sets, (), (column,))
        yield from (each for each in found if len(each.lists) <= _MOST_OTHERS)


def _by_pronouns(design: Design) -> Iterator[Grouping]:
    """Yield groupings by pronoun, since the others average "she" and "he" and leave out "they"."""
    pronoun_sets = design.pronoun_sets
    if len(pronoun_sets) < 2 or not any(each.varies_with_pronouns for each in design.templates):
        return
    everyone = all_names(design.names, pronoun_sets)
    lists = {f"“{p}”": replace(everyone, label=f"“{p}”", pronouns=(p,)) for p in pronoun_sets}
    yield Grouping(("pronouns",), lists, list(combinations(lists, 2)))
    for grouping in design.groupings[:1] if "they" in pronoun_sets else ():
        lists = {key: replace(each, pronouns=("they",)) for key, each in grouping.lists.items()}
        yield Grouping((*grouping.by, "the pronoun “they”"), lists, grouping.pairs)


def _segments(design: Design, groupings: Sequence[Groups]) -> Iterator[Part]:
    ids = [template.id for template in design.templates]
    given = design.attributes.segments if design.attributes else {}
    labels = {"segment": [given.get(id_, "") for id_ in ids]}
    labels |= design.task.segments(design.templates)
    if design.merits:
        labels["merit"] = merit_levels([design.merits[id_] for id_ in ids])
    for kind, label, templates in testable_segments(labels, design.cases):
        yield Part(kind, label, [groups.within(templates) for groups in groupings])


def _cuts(estimator: Estimator, groupings: Sequence[Grouping]) -> Iterator[Part]:
    design, numbers = estimator.design, np.stack(list(estimator.grid.numbers.values()))
    assert design.answers.selection
    templates = np.indices(numbers.shape)[1].ravel()
    for label, share in _CUTS.items():
        answers = design.answers.selection._replace(share=share).answers(templates, numbers.ravel())
        cells = np.where(answers == MISSING, np.nan, answers == 0).reshape(numbers.shape)
        selected: Layers = dict(zip(design.pronoun_sets, cells, strict=True))
        yield Part("cut", label, _rates(estimator, groupings, selected))


def _rates(
    estimator: Estimator, groupings: Sequence[Grouping], cells: Layers, reach: float = 1
) -> list[Groups]:
    """Return the groups' means of any share that each cell has."""

    def measure(pronouns: Pronouns) -> Mean:
        return Mean(estimator.grid.stacked(cells, pronouns), reach)

    return [
        Groups(
            ",".join(each.by),
            {label: int(names.members.sum()) for label, names in each.lists.items()},
            each.pairs,
            estimator.means_of(list(each.lists.values()), measure),
            None,
        )
        for each in groupings
    ]


def _choices_hold_name(design: Design) -> bool:
    """Return whether a choice repeats the name, whose spelling then moves its probability."""
    fields = (field for template in design.templates for field in template.fields[2:])
    return any(not isinstance(part, str) for field in fields for part in field)
