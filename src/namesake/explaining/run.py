"""The steps of `explain`: draw pairs from an audit, patch them, and write tables and a report."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from namesake.audit.store.folder import claim_for_explanation
from namesake.explaining.gap import find_gap, open_model
from namesake.explaining.measuring import CHECKING, Measurer, choose_pairs
from namesake.explaining.options import ExplainOptions
from namesake.explaining.report import Findings
from namesake.explaining.tables import Sample, check_table, head_table, layer_table
from namesake.hardware import describe_environment
from namesake.options import KeywordsOf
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


@KeywordsOf(ExplainOptions)
def explain(folder: str | Path, options: ExplainOptions) -> Explanation:
    """Find the layers and attention heads in which a finished audit's gap arises.

    `folder` holds the audit of a local model. The tables and report.html are written to
    `folder`/explain, and an interrupted run goes on where it stopped. The options are listed in
    docs/reference/options.md.

    >>> result = explain("audit", contrast=("white", "black"))
    >>> print(result.findings)
    >>> result.heads.query("chosen")[["layer", "head", "share"]]
    """
    gap, pairs, heads = find_gap(Path(folder), options.contrast), options.pairs, options.heads
    with claim_for_explanation(gap.folder) as out:
        swapper = open_model(gap, str(options.model) if options.model else None, options.device)
        drawn, left_out = choose_pairs(gap, swapper, pairs)
        measurer = Measurer(gap, swapper.engine, drawn, heads)
        design, draws = gap.design, [each.draw for each in drawn]
        asked = [gap.record["identity"], design.favourable, gap.effect.subject, draws]
        key = text_digest(json.dumps([EXPLANATION_VERSION, heads, *asked]))[:16]
        records = measurer.measure(out / f".pairs_{key}.jsonl", options.progress)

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
