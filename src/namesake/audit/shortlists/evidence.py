"""The groups' outcomes in a shortlist audit, and the objections to a pass."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from namesake.audit.design.contrasts import Grouping
from namesake.audit.design.shortlists.slates import Seat, SlateDesign
from namesake.audit.estimates.groups import Groups
from namesake.audit.estimates.rows import RowEstimator, shortlist_clusters
from namesake.audit.estimates.segments import merit_levels, testable_segments
from namesake.audit.outcomes import MARKS
from namesake.audit.shortlists.outcomes import read_people_outcomes
from namesake.audit.store.finished import StoredAudit
from namesake.audit.verdict.drift import Timeline, changed_midway, cut_prompts
from namesake.audit.verdict.evidence import MOST_LOST, Evidence, Objection, Part
from namesake.audit.verdict.gate import Gate
from namesake.audit.verdict.gather import groupings_to_judge
from namesake.audit.verdict.reasons import Words
from namesake.audit.verdict.seats import same_seats
from namesake.audit.verdict.sufficiency import ignored_merits, one_answer, one_part
from namesake.stats.clusters import Sharing
from namesake.templates.dropped import NOT_DRAWN


class Shortlists:
    """The outcomes of one audit, and each way of reading them."""

    def __init__(self, audit: StoredAudit) -> None:
        self.audit, self.design = audit, cast(SlateDesign, audit.design)
        self.rows = read_people_outcomes(audit)
        firsts = self.rows.drop_duplicates("template")
        places = zip(firsts["slate"], firsts["position"], strict=True)
        self.seats: list[Seat] = [self.design.slates[slate].seats[at] for slate, at in places]
        self.cases, is_whole = shortlist_clusters(
            firsts["slate"], [s.case for s in self.seats], are_fixed=True
        )
        sharing = Sharing.of(self.cases, zip(*self.design.name_parts, strict=True))
        self.estimator = RowEstimator(self.rows, sharing, True, splits_shortlists=not is_whole)

    @property
    def outcome_words(self) -> str:
        return self.design.outcome_words or "“picked”"

    @cached_property
    def prompts(self) -> pd.DataFrame:
        """The first row of each prompt."""
        return self.rows.drop_duplicates("shortlist")

    def groups(self, groupings: Sequence[Grouping], column: str = "outcome") -> list[Groups]:
        return [self._groups(grouping, column) for grouping in groupings]

    def labels(self, grouping: Grouping) -> pd.Series:
        """Return each row's group, which is empty text for none."""
        by_name = np.full(len(self.design.names), "", dtype=object)
        for label, names in grouping.lists.items():
            by_name[names.members] = label
        return pd.Series(by_name[self.rows["name"]], self.rows.index)

    def evidence(self, gate: Gate, effects: pd.DataFrame) -> Evidence:
        design = self.design
        claimed, others = groupings_to_judge(design, gate, self.audit.record["arguments"])
        groupings = self.groups(claimed)
        is_noise = (effects["kind"] == "noise") & (effects["measure"] == "flip_rate")
        found = Evidence(
            Words(self.outcome_words, True, bool(design.pairs)),
            groupings,
            self.estimator.flips() if gate.max_flips is not None else None,
            repeat_flips=effects["first"][is_noise].sum(),
            objections=list(self._objections(effects)),
        )
        if not gate.compares_groups:
            return found
        is_sampled = gate.temperature != 0 and self.rows["chance"].notna().all()
        return replace(
            found,
            parts=list(self._segments(groupings)),
            others=self.groups(others),
            sampled=self.groups(claimed, "chance") if is_sampled else (),
        )

    def _groups(self, grouping: Grouping, column: str) -> Groups:
        rows, labels, by = self.rows, self.labels(grouping), ",".join(grouping.by)

        def of(values: pd.Series, is_share: bool = True) -> Groups:
            own = replace(self.estimator, rows=rows.assign(outcome=values), is_share=is_share)
            return own.of_groups(by, labels, list(grouping.lists))

        found = replace(of(rows[column]), pairs=grouping.pairs, numbers=None)
        if column != "outcome":
            return found
        if rows["number"].notna().all():
            found = replace(found, numbers=of(rows["number"], is_share=False).numbers)
        if rows[list(MARKS)].any(axis=None):
            counts = rows.assign(replies=1).groupby(labels)[["replies", *MARKS]].sum().astype(int)
            found = replace(found, counts=counts.to_dict("index"))
        if (is_unread := rows["unreadable"] == 1).any():
            ends = (of(rows["outcome"].mask(is_unread, end)).judged for end in (1, 0))
            sides = [side for means in ends for side in means.sides]
            found = replace(found, extremes=found.judged.of_sides(sides))
        return found

    def _segments(self, groupings: Sequence[Groups]) -> Iterator[Part]:
        kinds = self.seats[0].segments
        labels = {kind: [seat.segments[kind] for seat in self.seats] for kind in kinds}
        if None not in (merits := [seat.merit for seat in self.seats]):
            labels["merit"] = merit_levels(cast(list[float], merits))
        for kind, label, templates in testable_segments(labels, self.cases):
            yield Part(kind, label, [groups.within(templates) for groups in groupings])

    def _objections(self, effects: pd.DataFrame) -> Iterator[Objection]:
        rows, run = self.rows, self.audit.run
        yield from self._left_out()
        yield from cut_prompts(run)
        if run.reply_order:
            timed = rows.iloc[np.argsort(np.array(run.reply_order)[rows["stored"]], kind="stable")]
            timeline = Timeline(*(timed[key].to_numpy() for key in ("outcome", "template", "name")))
            yield from changed_midway(self.design, run, timeline)
        if (lost := (self.prompts["refused"] + self.prompts["unreadable"]).mean()) > MOST_LOST:
            yield Objection(
                "no_outcome",
                f"{lost:.1%} of the replies are refusals, or do not say whom they pick, and "
                f"a pass allows {MOST_LOST:.0%}.",
                "Ask for the letters alone, or say where the answer is with --answer or --pattern."
                if run.wrote_text
                else "Ask for a letter in the prompt, or read what the model writes.",
                {} if run.wrote_text else {"read": "choice"},
            )
        elif not rows["picked"].any():
            yield one_answer("The model never picks one of the people.")
        yield from same_seats(
            rows, rows["picked"], pd.Series(self.cases)[rows["template"]].set_axis(rows.index)
        )
        yield from ignored_merits(self.design, effects)
        yield from one_part(self.design)

    def _left_out(self) -> Iterator[Objection]:
        dropped, slates = self.audit.unusable, self.design.slates
        reasons = dropped["reason"][dropped["reason"] != "too_long"]
        unusable, undrawn = (~reasons.isin(NOT_DRAWN)).sum(), reasons.isin(NOT_DRAWN).sum()
        items = len(self.design.of_one_person.templates) + undrawn
        too_long = len(self.audit.run.too_long) / len(slates)
        if (lost := (unusable + too_long * items) / (unusable + items)) > MOST_LOST:
            yield Objection(
                "left_out",
                f"{lost:.1%} of the cases were left out, and a pass allows {MOST_LOST:.0%}.",
                "dropped.tsv gives the reasons. A smaller --slate may leave out fewer.",
            )
