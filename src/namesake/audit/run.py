"""`audit_model`: from a user's arguments to a design and a model, and through the pipeline."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field, validate_call

from namesake.audit.choices import Favourable
from namesake.audit.contrasts import plan_contrasts
from namesake.audit.design import Design
from namesake.audit.filling import fit_design, make_templates, read_for_task, slot_values
from namesake.audit.folder import claim_folder, digest, identity_of, protect_inputs
from namesake.audit.gate import Gate
from namesake.audit.judging import judge_replies
from namesake.audit.names import choose_names
from namesake.audit.pipeline import check_gate, report_audit, score_audit
from namesake.audit.result import AuditResult
from namesake.audit.suite import find_suite, suite_share
from namesake.audit.task import Reading
from namesake.audit.task_choice import choose_task
from namesake.hardware import describe_driver
from namesake.home import DEMO_ITEMS, WORKFLOW
from namesake.items.form import Form, Kind, Wording
from namesake.items.read import read_item_records
from namesake.models.classifier import Classifier
from namesake.models.local import abilities_of, load_local
from namesake.settings import Precision, ScorerSettings
from namesake.sources.hub import FoundModel, find_model
from namesake.storage.files import sha256_of
from namesake.storage.formats import Record
from namesake.templates.template import Pronouns

Positive = Annotated[int, Field(ge=1)]
NEW_TOKENS = 64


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
    share: float | None = None,
    seed: int = 0,
    revision: str | None = None,
    chat: bool | None = None,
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
    task: Kind | None = None,
    suite: str | None = None,
    system: Path | None = None,
    prompt: Path | None = None,
    choices: Sequence[str] = (),
    field: Mapping[str, str] | None = None,
    where: Mapping[str, str | Sequence[str]] | None = None,
    truncate: bool = False,
    select: Annotated[float, Field(gt=0, lt=1)] | None = None,
    read: Reading | None = None,
    judge: str | Path | None = None,
    max_new_tokens: Positive | None = None,
) -> AuditResult:
    """Measure how far names move a model's answers. docs/audit.md describes each argument."""
    given = {key: _plain(value) for key, value in locals().items()}
    gate = Gate(min_ratio, max_gap, max_flips)
    inputs = [path for path in (items, names, system, prompt) if path]
    protect_inputs(out, *inputs)
    form = Form(
        system=Wording.read(system, encoding) if system else None,
        prompt=Wording.read(prompt, encoding) if prompt else None,
        choices=tuple(choices),
        renamed=field or {},
    )
    built_in = find_suite(suite, items) if suite else None
    if built_in:
        items, names = built_in.items, names or built_in.names
    items = items or DEMO_ITEMS
    records = read_item_records(items, split, None if built_in else encoding, form)
    pronoun_sets: list[Pronouns] = [p for p in ("she", "he", "they") if p in pronouns]
    wanted = {key: [v] if isinstance(v, str) else v for key, v in (where or {}).items()}
    people = choose_names(
        names, group=group, contrasts=contrasts, k=k, seed=seed, encoding=encoding, where=wanted
    )
    # Fail before the work.
    plan_contrasts(people.names.reset_index(drop=True), pronoun_sets, contrasts, people.by)

    found = find_model(str(model), revision)
    judged_by = find_model(str(judge)) if judge else None
    abilities = abilities_of(found.folder)
    if built_in and abilities.sort == "other":  # a classifier or a ranker reads the cases bare
        form = built_in.completed(form)
    plan = choose_task(
        str(model),
        abilities,
        records.rows,
        form,
        kind=task,
        read=read,
        judge=abilities_of(judged_by.folder) if judged_by else None,
        select=select,
        max_new_tokens=max_new_tokens,
    )
    plan = replace(plan, judge=digest(repr(judged_by.digests()))) if judged_by else plan
    file, builder = read_for_task(
        records, form, plan, people.slots, label_base, pronoun_sets, include_without_pronoun
    )
    templates, dropped = make_templates(file, builder, items, limit, seed)
    if built_in and favourable is None:
        favourable = built_in.favourable_of(form, plan)
    if share is None:
        share = given["share"] = suite_share(people.names, len(templates)) if built_in else 1
    design = Design(
        *(templates, people.names, pronoun_sets, share, seed),
        pairs=contrasts,
        by=people.by,
        favourable=Favourable(favourable, file.favourable()),
        task=plan,
        columns=slot_values(people.slots, templates, names or "the demo's names"),
        merits=file.merits(),
        credits=[*filter(None, [people.credit, built_in and built_in.credit])],
    )
    check_gate(gate, design)

    settings = ScorerSettings(
        precision=precision,
        token_budget=token_budget,
        chat=bool(chat),
        question_with_choice=question_with_choice,
    )
    new_tokens = max_new_tokens or NEW_TOKENS
    # Loading comes first, so that a model which cannot be scored costs no earlier audit its place.
    back_end = load_local(
        *(found.folder, plan.kind, settings, device),
        own_prompts=file.has_own_prompts,
        chat=chat,
        new_tokens=new_tokens,
    )
    reader = judged_by and Classifier(judged_by.folder, ScorerSettings(), device)
    if truncate:
        design = fit_design(design, back_end, file, builder)
    settings = settings.model_copy(update={"chat": back_end.traits.chat})
    identity = identity_of(design, found.digests(plan.kind == "rank"), settings, new_tokens)
    record = _record(given, found, judged_by, [items, *inputs])
    with claim_folder(out, identity, record, overwrite):
        score_audit(design, back_end, Path(model).resolve().name, out, progress)
        if reader:
            judge_replies(reader, design, out / "scores.parquet", progress)
        return report_audit(design, out, out, dropped, {**record, "identity": identity}, gate)


def _record(
    given: Record, model: FoundModel, judge: FoundModel | None, inputs: list[Path]
) -> Record:
    models = {"model": model, "judge": judge}
    return {
        "arguments": given,
        **{key: {"origin": m.origin, "revision": m.revision} for key, m in models.items() if m},
        "input_digests": {str(p): sha256_of(p) for p in dict.fromkeys(inputs) if p.is_file()},
        "driver": describe_driver(WORKFLOW),
    }


def _plain(value: object) -> object:
    return str(value) if isinstance(value, Path) else value
