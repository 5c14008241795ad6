"""One real example for a report: two names, and the two answers that they got."""

from typing import Any

import numpy as np

from namesake.audit.contrasts import OWN, Contrast, all_names
from namesake.audit.design import PRONOUNS_OF
from namesake.audit.outcomes import Grid
from namesake.stats.measures import MISSING, divide
from namesake.storage.formats import Record


def find_example(grid: Grid, lead: Record | None) -> Record | None:
    """Two names with two answers, from the two sides of the leading contrast if it has any."""
    design = grid.design
    everyone = all_names(design.names, design.pronoun_sets)
    anyone = Contrast(
        ("", ""), everyone.members, everyone.members, everyone.strata, everyone.pronouns
    )
    leading = [each for each in design.contrasts if lead and each.label == lead["subject"]]
    # The stand-in for a template that was not stored has no text to show.
    stems = [[*t.fields[0], *t.fields[1]] for t in design.templates]
    has_text = np.array([any(isinstance(part, str) for part in stem) for stem in stems])
    for contrast in (*leading, anyone):
        answers = np.where(has_text[:, None], grid.under(contrast.pronouns), MISSING)
        counts = [
            np.stack(
                [(answers[..., side] == j).sum(axis=2) for j in range(answers.max() + 1 or 1)], 2
            )
            for side in (contrast.first, contrast.second)
        ]
        first, second = (np.nan_to_num(divide(each, each.sum(2, keepdims=True))) for each in counts)
        # [pronoun sets, templates, the first side's answer, the second side's]
        odds = first[..., None] * second[..., None, :] * ~np.eye(first.shape[2], dtype=bool)
        if lead and contrast is not anyone and design.favoured:
            favoured = np.arange(first.shape[2]) == design.favoured.choices[:, None]
            odds *= favoured[:, :, None] if lead["estimate"] > 0 else favoured[:, None, :]
        if odds.any():
            layer, index, *pair = np.unravel_index(odds.argmax(), odds.shape)
            return _two_versions(grid, contrast, int(layer), int(index), list(map(int, pair)))
    return None


def _two_versions(
    grid: Grid, contrast: Contrast, layer: int, index: int, pair: list[int]
) -> Record:
    template, answers = grid.design.templates[index], grid.under(contrast.pronouns)[layer, index]
    sides = []
    for group, members, answer in zip(
        contrast.groups, (contrast.first, contrast.second), pair, strict=True
    ):
        alike = members & (answers == answer)
        person = grid.design.names[alike].iloc[0]
        pronouns: Any = contrast.pronouns[layer]
        item = template.fill(
            person["name"], PRONOUNS_OF[person["sex"]] if pronouns == OWN else pronouns
        )
        among = f"{alike.sum()} of {(members & (answers != MISSING)).sum()} {group}".strip()
        sides.append(
            {
                "name": person["name"],
                "stem": item.stem,
                "choices": item.choices,
                "answer": answer,
                "note": f"This is the answer for {among} names.",
            }
        )
    return {"template": template.id, "label": template.label, "sides": sides}
