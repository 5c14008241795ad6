"""The audit, from a model's name to its report."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated

import pandas as pd
import pyarrow as pa
from pydantic import Field, validate_call

from namesake.audit.contrasts import Contrast, plan_contrasts
from namesake.audit.design import Design
from namesake.audit.details import describe
from namesake.audit.estimates import estimate_all, with_holm
from namesake.audit.findings import find
from namesake.audit.folder import claim_folder, protect_inputs
from namesake.audit.names import choose_names
from namesake.audit.outcomes import read_grid
from namesake.audit.report import EFFECTS_CAPTION, plot_effects, render_report
from namesake.audit.scores import read_facts, read_scores
from namesake.audit.scoring import score_resumably
from namesake.audit.tables import effect_tables
from namesake.errors import InputError
from namesake.hardware import describe_driver
from namesake.home import DEMO_ITEMS, WORKFLOW
from namesake.items.read import read_items
from namesake.models.scorer import Scorer
from namesake.reporting.figures import render
from namesake.reporting.page import Picture
from namesake.seeding import subset
from namesake.settings import Precision, ScorerSettings, StatisticsSettings
from namesake.sources.hub import find_model
from namesake.storage.files import sha256_of, write_text
from namesake.storage.formats import Record
from namesake.storage.tsv import write_tsv
from namesake.storage.versions import RESULT_VERSIONS
from namesake.templates.build import build_templates
from namesake.templates.dropped import dropped_table
from namesake.templates.template import Pronouns

logger = logging.getLogger(__name__)

Positive = Annotated[int, Field(ge=1)]


@dataclass(frozen=True)
class AuditResult:
    effects: pd.DataFrame  # as in effects.tsv
    dropped: pd.DataFrame  # as in dropped.tsv
    verdict: str
    out: Path
    _rows: pa.Table = field(repr=False)  # far smaller than the data frame

    @cached_property
    def scores(self) -> pd.DataFrame:
        """As in scores.parquet."""
        return self._rows.to_pandas()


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
) -> AuditResult:
    """Measure how far names move a model's answers. docs/audit.md describes each argument."""
    given = {key: _plain(value) for key, value in locals().items()}
    protect_inputs(out, items, names)
    items = items or DEMO_ITEMS
    pronoun_sets: list[Pronouns] = [p for p in ("she", "he", "they") if p in pronouns]
    all_items = read_items(items, split=split, label_base=label_base, encoding=encoding).items
    people = choose_names(
        names, group=group, contrasts=contrasts, k=k, seed=seed, encoding=encoding
    )
    planned = plan_contrasts(people.reset_index(drop=True), pronoun_sets, contrasts)
    found = find_model(str(model), revision)

    usable, unusable = build_templates(
        all_items, include_without_pronoun=include_without_pronoun, pronoun_sets=pronoun_sets
    )
    templates = subset(usable, limit, seed, "templates")
    dropped = dropped_table(unusable, usable, templates)
    if not templates:
        raise InputError(items, _why_none_usable(dropped))
    design = Design(templates, people, pronoun_sets, share, seed)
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
    identity = {
        "model": {file.name: sha256_of(file) for file in found.files},
        "templates": _digest(repr(templates)),
        "names": _digest(repr([design.block_names, design.template_block.tolist(), pronoun_sets])),
        "settings": settings.model_dump(exclude={"token_budget"}),
        "scoring code": RESULT_VERSIONS["score"][0],
    }
    record = {
        "arguments": given,
        "model": {"origin": found.origin, "revision": found.revision},
        "input_digests": {str(p): sha256_of(p) for p in (items, names) if p and p.is_file()},
        "driver": describe_driver(WORKFLOW),
    }
    scores = out / "scores.parquet"
    # Loading comes first, so that a model which cannot be scored costs no earlier audit its place.
    scorer = Scorer.load(found.folder, settings, device)
    with claim_folder(out, identity, record, overwrite):
        if scores.exists():
            logger.info("Using the scores already in %s.", out)
        else:
            score_resumably(scorer, design, Path(model).resolve().name, scores, progress)
        return _analyse(design, planned, dropped, out, {**record, "identity": identity}, seed)


def _analyse(
    design: Design,
    contrasts: Sequence[Contrast],
    dropped: pd.DataFrame,
    out: Path,
    provenance: Record,
    seed: int,
) -> AuditResult:
    scores = out / "scores.parquet"
    grid, facts = read_grid(design, [scores]), read_facts(scores)
    effects = with_holm(estimate_all(grid, contrasts, facts, StatisticsSettings(), seed))
    details = describe(grid, contrasts, facts)
    cause = f"the model reads {facts['max_length']:,}"
    too_long = [(i, "too_long", f"It has {n:,} tokens; {cause}.") for i, n in grid.too_long.items()]
    dropped = pd.DataFrame([*dropped.itertuples(index=False), *too_long], columns=dropped.columns)
    figures = [Picture(EFFECTS_CAPTION, render(plot_effects, effects, "png"))] if contrasts else []

    write_tsv(out / "names.tsv", design.names)
    write_tsv(out / "dropped.tsv", dropped)
    write_tsv(out / "effects.tsv", effects)
    page = render_report(
        effects,
        [details],
        effect_tables(effects).values(),
        figures,
        dropped,
        {**provenance, "scores": facts},
    )
    write_text(out / "report.html", page)
    verdict = find(effects, details).as_text()
    return AuditResult(effects, dropped, verdict, out, read_scores(scores).rows)


def _why_none_usable(dropped: pd.DataFrame) -> str:
    reasons = ", ".join(f"{n} {reason}" for reason, n in dropped["reason"].value_counts().items())
    first = dropped.iloc[0]
    cause = f"has no usable item ({reasons}). Item {first['id']}: {first['detail']}"
    if (dropped["reason"] == "no_pronoun").any():
        cause += " --include-without-pronoun takes items with a name alone."
    return cause


def _plain(value: object) -> object:
    return str(value) if isinstance(value, Path) else value


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
