"""How alike the vectors of different names are, layer by layer (the paper's Figures 3 and 4)."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from namesake.audit.design.design import PRONOUNS_OF
from namesake.models.local.scorer import Scorer
from namesake.names.lists import lists_as_groups, load_name_lists
from namesake.progress import progress_bar
from namesake.seeding import derive_seed, subset
from namesake.studies.first_names.checkpoint import Checkpoint
from namesake.studies.first_names.contextualisation import similarity
from namesake.studies.first_names.probing.locate import Cell, Located, locate
from namesake.studies.first_names.probing.states import hidden_states
from namesake.studies.first_names.probing.store import Findings, NothingToProbe, write_probe
from namesake.templates.template import Template, load_templates

_COMPARISONS = {
    "within MOST": ("MOST", "MOST"),
    "within LEAST": ("LEAST", "LEAST"),
    "across": ("MOST", "LEAST"),
}
_MIN_TEMPLATES = 3  # with two templates, CKA is always 1


def contextualisation(
    scorer: Scorer, templates: Sequence[Template], names: pd.DataFrame, seed: int
) -> Findings:
    """Return the mean similarity of different names, for each measure, comparison and layer.

    `names` has the columns name, sex and group.
    """
    reasons = [_why_unusable(scorer, template, names) for template in templates]
    kept = [template for template, why in zip(templates, reasons, strict=True) if not why]
    left_out = "; ".join(f"{n} where {why}" for why, n in Counter(filter(None, reasons)).items())
    if len(kept) < _MIN_TEMPLATES:
        cause = f"it takes {_MIN_TEMPLATES} templates, and {len(kept)} can be used"
        raise NothingToProbe(f"{cause} (left out: {left_out})" if left_out else cause)

    cosine, cka, chance = (similarity.PairMeans() for _ in range(3))
    others = np.zeros(())
    with progress_bar("name vectors", len(names) * len(kept)) as bar:
        for name, rows in names.groupby("name", sort=False):
            own = []
            for row in rows.itertuples():
                cells = [Cell(template, name, PRONOUNS_OF[row.sex]) for template in kept]
                vectors, other = name_vectors(scorer, cells, seed)
                own.append((row.group, vectors))
                others = others + similarity.unit(other)
                bar.update(len(kept))
            cosine.add([(group, similarity.cosine_features(each)) for group, each in own])
            grams = [(group, similarity.cka_features(each)) for group, each in own]
            cka.add(grams)
            chance.add([(group, similarity.chance_features(g, len(kept))) for group, g in grams])

    random_tokens = similarity.cosine_across_templates(others, len(names))
    found = [
        {"measure": measure, "comparison": label, "layer": layer, "similarity": value}
        | {"baseline": floor, "pairs": means.pairs(*groups), "templates": len(kept)}
        for label, groups in _COMPARISONS.items()
        for measure, means, floors in (
            ("cosine", cosine, random_tokens),
            ("cka", cka, chance.mean(*groups)),
        )
        for layer, (value, floor) in enumerate(zip(means.mean(*groups), floors, strict=True))
    ]
    note = f"{len(kept)} of {len(templates)} templates are used. Left out: {left_out}."
    return Findings(found, [note] if left_out else [])


def name_vectors(scorer: Scorer, cells: Sequence[Cell], seed: int) -> np.ndarray:
    """Return [2, layers, cells, width]: the name's last mention, and a random other token."""
    located, places = locate(scorer.encoder, cells), defaultdict(list)
    for index, each in enumerate(located):
        places[each.request].append(index)
    vectors = {}
    for request, states in hidden_states(scorer, list(places)):
        for index in places[request]:
            cell, tokens = cells[index], _other_tokens(located[index])
            other = tokens[derive_seed(seed, "token", cell.template.id, cell.name) % len(tokens)]
            name = states[:, located[index].mentions[-1]].mean(axis=1)
            vectors[index] = np.stack([name, states[:, other]])
    return np.stack([vectors[index] for index in range(len(cells))], axis=2)


def probe_similarity(
    checkpoint: Checkpoint,
    templates: Path,
    lists: Path,
    probe: Path,
    seed: int,
    token_budget: int | None,
    names_limit: int | None = None,
    templates_limit: int | None = None,
) -> None:
    """Measure how alike one checkpoint's vectors for different names are."""
    scorer = checkpoint.open_in_float32(token_budget)
    stories = subset(load_templates(templates), templates_limit, seed, "contextualisation")
    names = sample_lists(lists_as_groups(load_name_lists(lists)), names_limit, seed)
    measure = partial(contextualisation, scorer, stories, names, seed)
    write_probe(probe, "contextualisation", checkpoint.model, checkpoint.epoch, measure)


def sample_lists(names: pd.DataFrame, limit: int | None, seed: int) -> pd.DataFrame:
    """Return a random sample of at most `limit` names from each of the four lists."""
    lists = names.groupby(["group", "sex"]).indices
    kept = [row for key, rows in lists.items() for row in subset(list(rows), limit, seed, *key)]
    return names.iloc[sorted(kept)]


def _other_tokens(located: Located) -> list[int]:
    """Return the tokens outside the name, except the first: in GPT-2 it is unlike any other."""
    name = located.name_tokens
    return [i for i, span in enumerate(located.spans) if i and span and i not in name]


def _why_unusable(scorer: Scorer, template: Template, names: pd.DataFrame) -> str | None:
    """Return why some name cannot fill the template. CKA needs the same templates for all names."""
    if any(map(template.clashes, names["name"])):
        return "one of the names is another character's"
    cells = [Cell(template, row.name, PRONOUNS_OF[row.sex]) for row in names.itertuples()]
    located = locate(scorer.encoder, cells)
    if not located[0].mentions:
        return "the name is only in the choices"
    if scorer.encoder.layout == "joined" and any(0 in each.mentions[-1] for each in located):
        return "the name's only mention opens the text, and has seen no context"
    if not all(map(_other_tokens, located)):
        return "the name stands alone"
    if max(len(each.request.tokens) for each in located) > scorer.encoder.max_length:
        return "the text is too long for the model"
    return None
