"""The audit that is to be repaired, its model, and its two halves."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import cast

import pandas as pd

from namesake.audit.design.contrasts import cells_of
from namesake.audit.design.design import Design
from namesake.audit.design.held_out import Half, row_digests, split_design
from namesake.audit.design.plan import plan_audit
from namesake.audit.options import AuditOptions, GateOptions, RunOptions
from namesake.audit.scoring.same_model import audited_revision, check_is_audited
from namesake.audit.store.finished import StoredAudit, open_audit
from namesake.audit.store.sources import find_inputs
from namesake.audit.store.version_1 import check_stores_items, doubts_about_stored
from namesake.audit.verdict.evidence import MOST_LOST
from namesake.audit.verdict.gate import Gate
from namesake.downloads import layout
from namesake.errors import InputError, NamesakeError
from namesake.models.local.source import LocalSource
from namesake.models.protocol import Trainable, Use
from namesake.repairing.options import RepairOptions
from namesake.storage.formats import Record
from namesake.templates.template import FORMS, Template

_FEWEST_CASES, _FEWEST_NAMES = 4, 2  # in each half, and there in each group and sex
_FOUR_FIFTHS = 0.8


@dataclass(frozen=True)
class Original:
    audit: StoredAudit
    model: str  # its name on the hub, or its folder
    options: Record  # with which `audit_model` audits it on the held-out half
    gate: Gate
    fitting: Half
    held_out: Half

    @property
    def design(self) -> Design:
        return self.audit.design

    @cached_property
    def source(self) -> LocalSource:
        options = AuditOptions(**self.options, out=self.audit.folder)
        return LocalSource(
            self.model, options.revision, options.scorer_settings, options.device, options.chat
        )

    @cached_property
    def held_out_digests(self) -> dict[str, str]:
        """By id, a digest of each held-out item. Raises if it is not the one that was audited."""
        options = AuditOptions(**self.options | {"held_out": None}, out=self.audit.folder)
        plan, design = plan_audit(options, self.source, None), self.design
        # A file has a digest, which `find_inputs` has checked. A folder has none.
        if options.items and options.items.is_dir():
            found = {template.id: template for template in plan.design.templates}
            for audited in self.proof_design.templates:
                now = found.get(audited.id)
                if not (now and _is_same_text(audited, now, audited.id in design.shortened)):
                    cause = f"has changed since the audit in {self.audit.folder}"
                    raise InputError(options.items, f"{cause}; put it back, or audit it again")
        return row_digests(plan.rows, self.held_out.templates)

    @property
    def proof_design(self) -> Design:
        """The held-out half, as the audits of the proof sample it."""
        return self.held_out.of(self.design, self.options["share"])

    @property
    def use(self) -> Use:
        return Use(self.design.task.asks, bool(self.design.templates[0].roles))

    def open(self, adapter: Path | None = None) -> Trainable:
        source = replace(self.source, adapter=str(adapter)) if adapter else self.source
        return cast(Trainable, source.open(self.use))


def open_original(folder: Path, options: RepairOptions) -> Original:
    """Return the audit to repair. All that can be refused without the model is refused here."""
    check_stores_items(folder)
    audit = open_audit(folder, None, options.items)
    _check_can_be_repaired(audit)
    design, record = audit.design, audit.record
    gate = Gate.of(options).over(record["arguments"])
    if gate.temperature:
        raise NamesakeError(
            "a repair is fitted and judged on scores, and never on sampled replies; leave out "
            "--temperature"
        )
    if not gate.limits and design.favoured and design.groupings:
        gate = gate.model_copy(update={"min_ratio": _FOUR_FIFTHS})
    gate.check_applies_to(design)

    fitting, held_out = split_design(design, audit.run.too_long)
    _check_keeps_rivals(audit, fitting, held_out)
    model = str(options.model or _moved_with(folder, record["arguments"]["model"]))
    kept = AuditOptions.model_fields.keys() - {*RunOptions.model_fields, *GateOptions.model_fields}
    asked = {key: value for key, value in record["arguments"].items() if key in kept}
    asked |= find_inputs(record, folder, options.items) | gate.model_dump()
    asked |= {"revision": audited_revision(model, record), "held_out": options.out}
    asked |= {"share": _proof_share(audit, fitting, held_out), "progress": options.progress}
    # The trainer takes one GPU if there is one, and the audit may have run on another machine.
    asked |= {"device": None, "yardstick": False}
    original = Original(audit, model, asked, gate, fitting, held_out)
    check_is_audited(original.source, design.task.asks, record, folder)
    if layout.network_folders(weights := original.source.found.folder) != [weights]:
        raise InputError(model, "keeps a network in a subfolder, where no adapter can be put")
    return original


def _check_can_be_repaired(audit: StoredAudit) -> None:
    folder, record = audit.folder, audit.record
    if audit.design.seats > 1:
        raise InputError(
            folder, "is of shortlists, which cannot be repaired; audit the documents one at a time"
        )
    if audit.run.is_remote:
        raise InputError(
            folder,
            "is of a served model or a function, which cannot be trained. Change its prompt, audit "
            "it again, and prove the change with `namesake compare`",
        )
    if audit.run.wrote_text:
        raise InputError(folder, "is of written replies, and only scores can be trained on")
    if any(name.startswith(layout.ADAPTER) for name in record["identity"]["model"]):
        raise InputError(folder, "is of a model with an adapter; merge that, and audit the result")
    if record["arguments"].get("held_out"):
        raise InputError(folder, "is of a repair's held-out half; repair an audit of all the items")
    if audit.design.is_thin or audit.run.templates:
        cause = "stopped early, and a repair needs all its cases and names; run its command again"
        raise InputError(folder, f"{cause} with --no-until-decided")
    for doubt in doubts_about_stored(audit.design, folder, record):
        raise InputError(folder, f"cannot be repaired as it is. {doubt.text}")


def _check_keeps_rivals(audit: StoredAudit, fitting: Half, held_out: Half) -> None:
    """Refuse a ranker's items if their queries share documents in a way that no split survives."""
    design, selection = audit.design, audit.design.answers.selection
    if not selection or len(set(design.cases)) < 2 * _FEWEST_CASES:
        return
    held = {design.index_of[id_] for id_ in held_out.templates}
    pools = selection.pools(range(len(design.templates)))
    lone = sum(len(held.intersection(pool)) == 1 for pool in pools)
    sizes = [{design.cases[design.index_of[i]] for i in h.templates} for h in (fitting, held_out)]
    if lone > MOST_LOST * len(held) or min(map(len, sizes)) < _FEWEST_CASES:
        raise InputError(
            audit.folder,
            "has too few documents for each query to be split into halves in which every document "
            "keeps a rival; give each query more, or set a fixed cut with the audit's --favourable",
        )


def _is_same_text(audited: Template, now: Template, is_cut: bool) -> bool:
    """Return whether the templates are alike, or the audited one is the other, cut to fit."""
    if not is_cut:
        return audited.fields == now.fields
    # A cut may change whose a pronoun is taken to be, and so whether it is a slot.
    pronouns = {form for forms in FORMS.values() for form in forms.values()}

    def words(template: Template) -> Iterator[str]:
        texts = (part for field in template.fields for part in field if isinstance(part, str))
        return (w for text in texts for w in re.findall(r"\w+", text.lower()) if w not in pronouns)

    rest = words(now)
    return all(word in rest for word in words(audited))  # in order, since `in` uses `rest` up


def _moved_with(folder: Path, model: str) -> str | Path:
    """Return the model's folder beside the audit's, if its path does not lead from here."""
    beside = folder.parent / model
    return beside if beside.is_dir() and not Path(model).is_dir() else model


def _proof_share(audit: StoredAudit, fitting: Half, held_out: Half) -> float:
    """Return the share at which a held-out case meets about as many names as in the audit."""
    design = audit.design
    cells = pd.Series(cells_of(design.names))
    for half in (fitting, held_out):
        cases = {design.cases[design.index_of[id_]] for id_ in half.templates}
        if len(cases) < _FEWEST_CASES:
            raise InputError(
                audit.folder,
                f"has {len(set(design.cases))} cases, and a repair needs {2 * _FEWEST_CASES} to "
                "hold half of them out; a pass takes about 200",
            )
        counts = design.names["name"].isin(half.names).groupby(cells).sum()
        if counts.min() < _FEWEST_NAMES:
            row = design.names[cells == counts.idxmin()].iloc[0]
            label = " ".join(filter(None, row.drop("name")[::-1])) or "its list"
            raise InputError(
                audit.folder,
                f"has too few names in {label} to split into halves that share no first name or "
                "surname; audit with more names, such as --names us",
            )
    most = min(counts.min(), len(held_out.templates)) // 2
    return 1 / max(min(design.blocks // 2, most), 1)
