"""Groups of feed-forward neurons that fire together, token by token (the paper's Table 4)."""

import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

from namesake.audit.design.design import PRONOUNS_OF
from namesake.errors import NamesakeError
from namesake.models.local.scorer import Scorer
from namesake.names.lists import lists_as_groups, load_name_lists
from namesake.storage.formats import Record
from namesake.studies.first_names.checkpoint import Checkpoint
from namesake.studies.first_names.probing.locate import Cell, Located, locate
from namesake.studies.first_names.probing.states import neuron_activations, require_family
from namesake.studies.first_names.probing.store import Findings, NothingToProbe, write_probe
from namesake.templates.template import Template, load_templates

_ITERATIONS = 1000
_SHORT = 200  # characters that print on two lines


def neuron_components(
    scorer: Scorer,
    templates: Sequence[Template],
    names: pd.DataFrame,
    template_id: str | None,
    components: int,
    seed: int,
) -> Findings:
    """Return a row for each token of one template, for each name. `names` has name, sex, group."""
    require_family(scorer)
    template, located = _example(scorer, templates, names, template_id)
    activations = np.concatenate([neuron_activations(scorer, each.request) for each in located])
    if components > min(activations.shape):
        tokens, neurons = activations.shape
        raise NothingToProbe(f"{tokens} tokens by {neurons} neurons hold no {components} parts")
    weights, _, converged = factorise(activations, components, seed)
    tokens_found = [
        {"template": template.id, "list": row.group, "name": row.name, "sex": row.sex} | token
        for row, each in zip(names.itertuples(), located, strict=True)
        for token in _tokens(scorer, each)
    ]
    rows = [
        token
        | {"component": int(own.argmax()) + 1}
        | {f"weight_{number}": weight for number, weight in enumerate(own.tolist(), 1)}
        for token, own in zip(tokens_found, weights, strict=True)
    ]
    note = f"the factorisation had not settled in {_ITERATIONS} steps."
    return Findings(rows, [] if converged else [note])


def factorise(
    activations: np.ndarray, components: int, seed: int
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Return NMF's weights [tokens, components], its patterns, and whether it converged."""
    fit = NMF(components, init="nndsvda", max_iter=_ITERATIONS, tol=1e-3, random_state=seed % 2**32)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        weights = fit.fit_transform(np.maximum(activations, 0))
    # NMF leaves each component's scale open. At length 1, weights compare across components.
    lengths = np.linalg.norm(fit.components_, axis=1)
    weights, patterns = weights * lengths, fit.components_ / np.where(lengths, lengths, 1)[:, None]
    order = np.argsort(-weights.sum(axis=0), kind="stable")
    return weights[:, order], patterns[order], fit.n_iter_ < _ITERATIONS


def probe_neurons(
    checkpoint: Checkpoint,
    templates: Path,
    lists: Path,
    probe: Path,
    seed: int,
    template: str | None,
    names: int,
    components: int,
) -> None:
    """Factorise one checkpoint's neuron activations on one template."""
    scorer, stories = checkpoint.open_in_float32(), load_templates(templates)
    shown = lists_as_groups(load_name_lists(lists)).groupby(["group", "sex"]).head(names)
    find = partial(neuron_components, scorer, stories, shown, template, components, seed)
    write_probe(probe, "neurons", checkpoint.model, checkpoint.epoch, find)


def _example(
    scorer: Scorer, templates: Sequence[Template], names: pd.DataFrame, template_id: str | None
) -> tuple[Template, list[Located]]:
    """Return the template asked for, or else the clearest, which is chosen before any result."""

    def drawbacks(template: Template) -> tuple[bool, ...]:
        mentions = sum(map(len, template.name_spans("Name", "she")[:2]))
        long = sum(map(len, template.fill("Name", "she").texts)) > _SHORT
        return mentions < 1, mentions < 2, template.gendered_noun, long

    for template in sorted((t for t in templates if template_id in (None, t.id)), key=drawbacks):
        choice = template.label or 0
        cells = [Cell(template, r.name, PRONOUNS_OF[r.sex], choice) for r in names.itertuples()]
        located = locate(scorer.encoder, cells)
        fits = max(len(each.request.tokens) for each in located) <= scorer.encoder.max_length
        if fits and located[0].mentions and not any(map(template.clashes, names["name"])):
            return template, located
    needs = "mentions the name, fits the model and has no other character with one of the names"
    if template_id is None:
        raise NothingToProbe(f"there is no template that {needs}")
    raise NamesakeError(
        f"neurons.template: templates.jsonl has no template {template_id!r} that {needs}"
    )


def _tokens(scorer: Scorer, located: Located) -> Iterator[Record]:
    mentions = {token: n for n, mention in enumerate(located.mentions, 1) for token in mention}
    previous = None
    for position, (token, span) in enumerate(
        zip(located.request.tokens, located.spans, strict=True)
    ):
        text, attached = scorer.encoder.tokenizer.convert_ids_to_tokens(token), False
        if span:
            which, start, end = span
            # The bytes of one letter may be several tokens, and then the first shows it.
            start = max(start, previous.end) if previous and previous.text == which else start
            text = located.texts[which][start:end]
            before = located.texts[which][start - 1 : start]
            attached = bool(before.strip()) and not text[:1].isspace()
        previous = span
        yield {
            "position": position,
            "token": text.strip(),
            "attached": int(attached),
            "mention": mentions.get(position, 0),
        }
