"""`explain`: from a folder to its pairs, their patches, and the tables and report."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from pydantic import validate_call

from namesake.audit.options import Positive
from namesake.audit.store.folder import claim_for_explanation
from namesake.explain.measuring import CHECKING, Measurer, choose_cases
from namesake.explain.report import Findings
from namesake.explain.gap import find_subject, open_model
from namesake.explain.tables import VALUES, Sample, check_table, head_table, layer_table
from namesake.hardware import describe_environment
from namesake.storage.files import text_digest, write_text
from namesake.storage.tsv import write_tsv
from namesake.storage.versions import EXPLANATION_VERSION


@dataclass(frozen=True)
class Explanation:
    layers: pd.DataFrame  # as in layers.tsv
    heads: pd.DataFrame  # as in heads.tsv
    check: pd.DataFrame  # as in check.tsv
    findings: str  # as the command prints them
    out: Path


@validate_call
def explain(
    folder: Path,
    *,
    contrast: tuple[str, str] | None = None,
    pairs: Positive = 200,
    heads: Positive = 8,
    model: str | Path | None = None,
    device: str | None = None,
    progress: bool = True,
) -> Explanation:
    """Where in the model does an audit's gap arise? docs/explain.md describes each argument.

    >>> explain("audit").heads.head(3)
    """
    subject = find_subject(folder, contrast)
    with claim_for_explanation(folder) as out:
        swapper = open_model(subject, str(model) if model else None, device)
        cases, left_out = choose_cases(subject, swapper, pairs)
        measurer = Measurer(subject, swapper.engine, cases, heads)
        design, identity = subject.design, subject.record["identity"]
        asked = [identity, design.favourable, subject.gap.subject, [case.draw for case in cases]]
        key = text_digest(json.dumps([EXPLANATION_VERSION, heads, *asked]))[:16]
        records = measurer.measure(out / f".pairs_{key}.jsonl", progress)

        everything, chosen = Sample.of(records), measurer.chosen(records) if measurer.heads else []
        checking = Sample.of(records, CHECKING) if chosen else None
        tables = {
            "layers": layer_table(everything),
            "heads": head_table(records, measurer.heads, chosen),
            "check": check_table(checking)
            if checking
            else pd.DataFrame(columns=["heads", *VALUES]),
        }
        last = "the last token" if swapper.causal else "the classification token"
        findings = Findings(subject, everything, checking, **tables, left_out=left_out, last=last)
        provenance = {
            "arguments": {"contrast": subject.gap.subject, "pairs": pairs, "heads": heads},
            "environment": describe_environment(),
            "audit": subject.record,
        }
        page = findings.as_page(provenance)
        for name, table in tables.items():
            write_tsv(out / f"{name}.tsv", table)
        write_text(out / "report.html", page)
    return Explanation(**tables, findings=findings.as_text(), out=out)
