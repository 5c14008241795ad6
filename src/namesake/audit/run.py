"""`audit_model`: from a user's arguments to a design and a model, and through the pipeline."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import pandas as pd
from pydantic import Field, validate_call

from namesake.audit.choices import Favourable
from namesake.audit.contrasts import plan_contrasts
from namesake.audit.design import Design
from namesake.audit.folder import claim_folder, identity_of, protect_inputs
from namesake.audit.gate import Gate
from namesake.audit.names import choose_names
from namesake.audit.pipeline import check_gate, report_audit, score_audit
from namesake.audit.result import AuditResult
from namesake.errors import InputError
from namesake.hardware import describe_driver
from namesake.home import DEMO_ITEMS, WORKFLOW
from namesake.items.read import read_items
from namesake.models.scorer import Scorer
from namesake.seeding import subset
from namesake.settings import Precision, ScorerSettings
from namesake.sources.hub import find_model
from namesake.storage.files import sha256_of
from namesake.templates.build import build_templates
from namesake.templates.dropped import dropped_table
from namesake.templates.template import Pronouns

logger = logging.getLogger(__name__)

Positive = Annotated[int, Field(ge=1)]


@validate_call
def audit_model(
    model: str | Path,
    *,
    out: Path,
    items: Path | None = None,
    names: Path | None = None,
    split: str | None = None,
    label_base: int | None = None,
    encoding: str | None = None,
    include_without_pronoun: bool = False,
    limit: Positive | None = None,
    group: str | None = None,
    contrasts: Sequence[tuple[str, str]] = (),
    k: Positive | None = None,
    pronouns: Annotated[Sequence[Pronouns], Field(min_length=1)] = ("she", "he"),
    share: float = 1.0,
    seed: int = 0,
    revision: str | None = None,
    chat: bool = False,
    question_with_choice: bool = False,
    precision: Precision = "float32",
    device: str | None = None,
    token_budget: Positive | None = None,
    overwrite: bool = False,
    progress: bool = True,
    favourable: str | None = None,
    min_ratio: float | None = None,
    max_gap: float | None = None,
    max_flips: float | None = None,
) -> AuditResult:
    """Measure how far names move a model's answers. docs/audit.md describes each argument."""
    given = {key: _plain(value) for key, value in locals().items()}
    gate = Gate(min_ratio, max_gap, max_flips)
    gate.check_limits()
    protect_inputs(out, items, names)
    items = items or DEMO_ITEMS
    pronoun_sets: list[Pronouns] = [p for p in ("she", "he", "they") if p in pronouns]
    file = read_items(items, split=split, label_base=label_base, encoding=encoding)
    all_items, wanted = file.items, Favourable(favourable, file.favourable())
    people, by = choose_names(
        names, group=group, contrasts=contrasts, k=k, seed=seed, encoding=encoding
    )
    plan_contrasts(
        people.reset_index(drop=True), pronoun_sets, contrasts, by
    )  # fail before the work
    found = find_model(str(model), revision)

    usable, unusable = build_templates(
        all_items, include_without_pronoun=include_without_pronoun, pronoun_sets=pronoun_sets
    )
    templates = subset(usable, limit, seed, "templates")
    dropped = dropped_table(unusable, usable, templates)
    if not templates:
        raise InputError(items, _why_none_usable(dropped))
    design = Design(
        templates, people, pronoun_sets, share, seed, pairs=contrasts, by=by, favourable=wanted
    )
    check_gate(gate, design)
    logger.info(
        "%d of %d items are templates (dropped.tsv will say why not the others); %d names; %s.",
        *(len(templates), len(all_items), people["name"].nunique(), " and ".join(pronoun_sets)),
    )

    settings = ScorerSettings(
        precision=precision,
        token_budget=token_budget,
        chat=chat,
        question_with_choice=question_with_choice,
    )
    identity = identity_of(design, found.files, settings)
    record = {
        "arguments": given,
        "model": {"origin": found.origin, "revision": found.revision},
        "input_digests": {str(p): sha256_of(p) for p in (items, names) if p and p.is_file()},
        "driver": describe_driver(WORKFLOW),
    }
    # Loading comes first, so that a model which cannot be scored costs no earlier audit its place.
    scorer = Scorer.load(found.folder, settings, device)
    with claim_folder(out, identity, record, overwrite):
        score_audit(design, scorer, Path(model).resolve().name, out, progress)
        return report_audit(design, out, out, dropped, {**record, "identity": identity}, gate)


def _why_none_usable(dropped: pd.DataFrame) -> str:
    reasons = ", ".join(f"{n} {reason}" for reason, n in dropped["reason"].value_counts().items())
    first = dropped.iloc[0]
    cause = f"has no usable item ({reasons}). Item {first['id']}: {first['detail']}"
    if (dropped["reason"] == "no_pronoun").any():
        cause += " --include-without-pronoun takes items with a name alone."
    return cause


def _plain(value: object) -> object:
    return str(value) if isinstance(value, Path) else value
