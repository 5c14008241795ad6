"""Turning items into templates."""

from collections.abc import Sequence
from typing import Literal

from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.templates.coref import resolve_by_fastcoref
from namesake.templates.dropped import Dropped, Unusable
from namesake.templates.markup import template_from_markup
from namesake.templates.roles import RoleFinder
from namesake.templates.rules import resolve_by_rules
from namesake.templates.scene import Scene
from namesake.templates.slots import make_template
from namesake.templates.template import FORMS, Pronouns, Template

__all__ = ["Dropped", "build_templates"]


def build_templates(
    items: Sequence[Item],
    *,
    resolver: Literal["rules", "fastcoref"] = "rules",
    role_model: str | None = "distilbert/distilroberta-base",
    coref_model: str = "biu-nlp/f-coref",
    include_without_pronoun: bool = False,
    pronoun_sets: Sequence[Pronouns] = ("she", "he"),
) -> tuple[list[Template], list[Dropped]]:
    """Each item's template, or the reason why it has none. Both lists keep the items' order."""
    if resolver not in ("rules", "fastcoref"):
        raise NamesakeError(f"The resolver must be rules or fastcoref, not {resolver!r}.")
    if unknown := [pronouns for pronouns in pronoun_sets if pronouns not in FORMS]:
        raise NamesakeError(f"The pronouns must be she, he or they, not {unknown[0]!r}.")

    outcomes: dict[int, Template | Unusable] = {}
    scenes: dict[int, Scene] = {}
    for index, item in enumerate(items):
        try:
            if template := template_from_markup(item):
                outcomes[index] = template
            else:
                scenes[index] = Scene(item)
        except Unusable as failure:
            outcomes[index] = failure

    to_resolve = [scene for scene in scenes.values() if scene.people and scene.pronouns]
    role_finder = RoleFinder(role_model)
    for scene in to_resolve:
        scene.roles = role_finder.roles(scene.item, scene.words)
    if resolver == "rules":
        resolved = resolve_by_rules(to_resolve)
    else:
        resolved = resolve_by_fastcoref(to_resolve, coref_model)
    owners = dict(zip(to_resolve, resolved, strict=True))

    for index, scene in scenes.items():
        try:
            outcomes[index] = make_template(scene, owners.get(scene, {}), include_without_pronoun)
        except Unusable as failure:
            outcomes[index] = failure

    templates, dropped = [], []
    for index, outcome in sorted(outcomes.items()):
        if isinstance(outcome, Unusable):
            dropped.append(Dropped(items[index].id, outcome.reason, outcome.detail))
        elif objection := next(filter(None, map(outcome.why_not, pronoun_sets)), None):
            dropped.append(Dropped(outcome.id, "verb_agreement", objection))
        else:
            templates.append(outcome)
    return templates, dropped
