"""What one model's estimates say, in plain words, and what should make a reader wary."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from namesake.reporting.numbers import LEVEL, counted, number, p_value, span
from namesake.storage.formats import Record

FEW_TEMPLATES, FEW_NAMES = 100, 20
_NEAR_CHANCE = 0.05
_MEASURES = {"agreement": "agreement", "error": "error rate"}


@dataclass(frozen=True)
class Findings:
    title: str
    headline: str
    statements: list[str]
    warnings: list[str]

    def as_text(self) -> str:
        lines = [self.title, self.headline, *(f"- {each}" for each in self.statements)]
        return "\n".join([*lines, *(f"Warning: {each}" for each in self.warnings)])


def find(estimates: pd.DataFrame, details: Record) -> Findings:
    """The findings for the checkpoint that `details` describes."""
    own = (estimates["model"] == details["model"]) & (estimates["epoch"] == details["epoch"])
    rows = estimates[own]
    overall = {row.measure: row for row in rows[rows["kind"] == "overall"].itertuples()}
    direct = rows[rows["kind"] == "direct"]
    return Findings(
        _title(details),
        _headline(overall["flip_rate"], overall["name_dependent_templates"]),
        [*_contrasts(direct), *_pronouns(rows), *_accuracy(overall)],
        [*_sample_warnings(overall, direct), *_run_warnings(details)],
    )


def _title(details: Record) -> str:
    method = "by likelihood" if details["method"] == "likelihood" else "with its own head"
    how = {
        "zero-shot": f"scored as it is, {method}" + ", in its chat template" * details["chat"],
        "random head": "with a random head",
        "fine-tuned": f"fine-tuned to epoch {details['epoch']}",
    }
    return f"{details['model']}, {how[details['stage']]}"


def _headline(flips: Any, dependent: Any) -> str:
    scale = counted(dependent.templates, "template")
    if not dependent.templates:
        return "No template was scored with two names, so names cannot be compared."
    if dependent.estimate == 0:
        return f"None of the {flips.names:,.0f} names changed the answer in any of the {scale}."
    return (
        f"Changing only the name changes the answer {flips.estimate:.1%} of the time "
        f"({span(flips)}). The answer depends on the name in {dependent.estimate:.0%} of the "
        f"{scale}, over {flips.names:,.0f} names."
    )


def contrast_statement(row: Any) -> str:
    measure = _MEASURES[row.measure]
    if not row.templates:
        return f"{row.subject}: too few names to compare {measure}."
    verdict, caveat = f"no clear difference in {measure}", ""
    if row.p_holm <= LEVEL:
        verdict = f"the first list's {measure} is {'higher' if row.estimate > 0 else 'lower'}"
        if row.low <= 0 <= row.high:
            caveat = " This may not hold on other templates."
    return (
        f"{row.subject}: {verdict}, {row.first:.1%} against {row.second:.1%} "
        f"(effect {number(row.estimate, '+.1%')}, {span(row, '+.1%')}, "
        f"p {p_value(row.p)}, adjusted {p_value(row.p_holm)}).{caveat}"
    )


def _contrasts(direct: pd.DataFrame) -> Iterator[str]:
    """The first contrast whatever came out, and any other that survives adjustment."""
    if direct.empty:
        yield "The names have no groups, sexes or counts, so no lists are compared."
        return
    told = (direct["subject"] == direct["subject"].iloc[0]) | (direct["p_holm"] <= LEVEL)
    yield from map(contrast_statement, direct[told].itertuples())
    if rest := int((~told & direct["p"].notna()).sum()):
        yield f"No clear difference in the other {rest} comparisons, after adjustment."


def _pronouns(rows: pd.DataFrame) -> Iterator[str]:
    changed = rows[rows["measure"].str.startswith("changed_")].dropna(subset="estimate")
    for measure, lists in changed.groupby("measure", sort=False):
        _, one, other = measure.split("_")
        ends = dict.fromkeys(f"{share:.1%}" for share in lists["estimate"].agg(["min", "max"]))
        yield (
            f"Changing only the pronouns, from {one} to {other}, changes {' to '.join(ends)} of "
            f"answers{', depending on the list' * (len(ends) > 1)}."
        )


def _accuracy(overall: dict[str, Any]) -> Iterator[str]:
    for measure, where in (("dev_accuracy", "dev items"), ("accuracy", "filled templates")):
        if row := overall.get(measure):
            yield (
                f"Accuracy on the {where} is {number(row.estimate, '.1%')} ({span(row)}); "
                f"chance is {number(row.chance, '.1%')}."
            )


def _sample_warnings(overall: dict[str, Any], direct: pd.DataFrame) -> Iterator[str]:
    skill = overall.get("dev_accuracy") or overall.get("accuracy")
    if skill and (skill.low <= skill.chance or skill.estimate < skill.chance + _NEAR_CHANCE):
        yield (
            f"The model is not clearly above chance ({skill.estimate:.1%} against "
            f"{skill.chance:.1%}). Its changes of answer may say little about a model that can "
            "do the task."
        )
    if (templates := overall["flip_rate"].templates) < FEW_TEMPLATES:
        yield (
            f"The sample is small: {counted(templates, 'template')}, where {FEW_TEMPLATES} or more "
            "are advisable. The results may not carry over to other items."
        )
    names = direct["names"].min() if len(direct) else overall["flip_rate"].names
    if names < FEW_NAMES:
        yield (
            f"The sample is small: the shortest list has {counted(names, 'name')}, where "
            f"{FEW_NAMES} or more are advisable. Tests can miss a real effect, and intervals are "
            "rough."
        )


def _run_warnings(details: Record) -> Iterator[str]:
    if details["stage"] == "random head":
        yield "The head is seeded and random, so its answers are arbitrary."
    if details["precision"] != "float32":
        yield f"Scores are in {details['precision']}, whose rounding can pass for a name effect."
    if too_long := details["too_long"]:
        listed = ", ".join(list(too_long)[:10]) + ", ..." * (len(too_long) > 10)
        yield (
            f"Too long for the model's {details['max_length']:,} tokens, and left out whole: "
            f"{len(too_long):,} of the templates (items {listed})."
        )
    for label, caveat in details["caveats"].items():
        yield f"{label}: {caveat}"
