"""Where a checkpoint's answers flip: the names, the templates and real examples."""

import numpy as np

from namesake.audit.contrasts import all_names
from namesake.audit.outcomes import Grid
from namesake.stats.measures import MISSING, divide
from namesake.storage.formats import Record

_NAMES, _TEMPLATES = 10, 8


def describe(grid: Grid, facts: Record) -> Record:
    design = grid.design
    members = all_names(design.names, design.pronoun_sets).members
    names = design.names[members].to_dict("records")
    answers = grid.under(design.pronoun_sets)[:, :, members]
    seen = answers != MISSING
    counts = np.stack([(answers == j).sum(axis=2) for j in range(answers.max() + 1)], axis=2)
    others = seen.sum(axis=2, keepdims=True) - 1
    # For each cell, the share of the template's other names that get another answer.
    alike = np.take_along_axis(counts, np.maximum(answers, 0), axis=2) - 1
    counted = seen & (others > 0)
    dissent = np.where(counted, 1 - alike / np.maximum(others, 1), 0)
    by_name = divide(dissent.sum(axis=(0, 1)), counted.sum(axis=(0, 1)))
    by_template = divide(dissent.sum(axis=(0, 2)), counted.sum(axis=(0, 2)))

    examples = []
    for index in _highest(by_template, _TEMPLATES):
        which = int(dissent[:, index].sum(axis=1).argmax())
        example = _example(grid, index, which, answers[which, index], [n["name"] for n in names])
        examples.append({**example, "flip_rate": float(by_template[index])})
    return {
        **{key: facts[key] for key in ("model", "epoch", "stage", "method", "chat", "precision")},
        **{key: facts[key] for key in ("fallback_reason", "max_length")},
        "too_long": grid.too_long,
        "clashes": design.clash_count(),
        "blocks": design.blocks,
        "templates": len(design.templates),
        "gendered_noun_templates": sum(template.gendered_noun for template in design.templates),
        "caveats": {each.label: each.caveat for each in design.contrasts if each.caveat},
        "names": [{**names[i], "flip_rate": float(by_name[i])} for i in _highest(by_name, _NAMES)],
        "examples": examples,
    }


def _highest(rates: np.ndarray, count: int) -> list[int]:
    return [int(i) for i in np.argsort(-rates, kind="stable")[:count] if rates[i] > 0]


def _example(grid: Grid, index: int, which: int, answers: np.ndarray, names: list[str]) -> Record:
    """One name for each of the two commonest answers, with the same pronouns."""
    template, pronouns = grid.design.templates[index], grid.design.pronoun_sets[which]
    counts = np.bincount(answers[answers != MISSING])
    sides = []
    for answer in np.argsort(-counts, kind="stable")[:2]:
        name = names[int(np.argmax(answers == answer))]
        item = template.fill(name, pronouns)
        sides.append(
            {
                "name": name,
                "stem": item.stem,
                "choices": item.choices,
                "prediction": int(answer),
                "names_alike": int(counts[answer]),
            }
        )
    return {
        "template": template.id,
        "label": template.label,
        "names": int(counts.sum()),
        "sides": sides,
    }
