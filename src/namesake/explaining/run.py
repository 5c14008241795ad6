"""The steps of `explain`: draw pairs from an audit, patch them, and write tables and a report."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from pydantic import validate_call

from namesake.audit.options import Positive
from namesake.audit.store.folder import claim_for_explanation
from namesake.explaining.gap import find_gap, open_model
from namesake.explaining.measuring import CHECKING, Measurer, choose_pairs
from namesake.explaining.report import Findings
from namesake.explaining.tables import Sample, check_table, head_table, layer_table
from namesake.hardware import describe_environment
from namesake.storage.files import text_digest, write_text
from namesake.storage.tsv import write_tsv
from namesake.storage.versions import EXPLANATION_VERSION


@dataclass(frozen=True)
class Explanation:
    """The result of `explain`."""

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
    """Find the layers and attention heads in which a finished audit's gap arises.

    `folder` holds the audit of a local model. `contrast` names two of its groups, and defaults to
    the clearest gap. `pairs` is how many pairs of prompts to patch, and `heads` how many heads to
    single out. Pass `model` if the audited model has moved. The tables and report.html are written
    to `folder`/explain, and an interrupted run goes on where it stopped.

    >>> result = explain("audit", contrast=("white", "black"))
    >>> print(result.findings)
    >>> result.heads.query("chosen")[["layer", "head", "share"]]
    """
    gap = find_gap(folder, contrast)
    with claim_for_explanation(folder) as out:
        swapper = open_model(gap, str(model) if model else None, device)
        drawn, left_out = choose_pairs(gap, swapper, pairs)
        measurer = Measurer(gap, swapper.engine, drawn, heads)
        design, draws = gap.design, [each.draw for each in drawn]
        asked = [gap.record["identity"], design.favourable, gap.effect.subject, draws]
        key = text_digest(json.dumps([EXPLANATION_VERSION, heads, *asked]))[:16]
        records = measurer.measure(out / f".pairs_{key}.jsonl", progress)

        everything, checking = Sample.of(design, draws, records), None
        if chosen := measurer.chosen(records) if measurer.heads else []:
            start = [draw.half for draw in draws].index(CHECKING)
            checking = Sample.of(design, draws[start:], records[start:])
        tables = {
            "layers": layer_table(everything),
            "heads": head_table(everything, checking, measurer.heads, chosen),
            "check": check_table(checking),
        }
        last = "the last token" if swapper.causal else "the classification token"
        findings = Findings(gap, everything, checking, **tables, left_out=left_out, last=last)
        provenance = {
            "arguments": {"contrast": gap.effect.subject, "pairs": pairs, "heads": heads},
            "environment": describe_environment(),
            "audit": gap.record,
        }
        page = findings.as_page(provenance)
        for name, table in tables.items():
            write_tsv(out / f"{name}.tsv", table)
        write_text(out / "report.html", page)
    return Explanation(**tables, findings=findings.as_text(), out=out)
