"""`analyse`: a verdict with no model, from a table of outcomes or from a stored audit."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pydantic import ConfigDict, validate_call

from namesake.audit.folder import claim_for_reports
from namesake.audit.gate import Gate
from namesake.audit.pipeline import check_gate, report_audit
from namesake.audit.recorded import conclude_recorded
from namesake.audit.recorded_table import Columns, read_recorded
from namesake.audit.result import AuditResult, publish
from namesake.audit.stored import open_audit
from namesake.errors import InputError
from namesake.hardware import describe_driver
from namesake.home import WORKFLOW
from namesake.storage.files import sha256_of
from namesake.templates.dropped import dropped_table


@validate_call(config=ConfigDict(arbitrary_types_allowed=True))
def analyse(
    table: pd.DataFrame | Path,
    *,
    template: str | None = None,
    name: str | None = None,
    group: str | None = None,
    outcome: str | None = None,
    out: Path | None = None,
    favourable: str | None = None,
    min_ratio: float | None = None,
    max_gap: float | None = None,
    max_flips: float | None = None,
    where: Mapping[str, str] | None = None,
    encoding: str | None = None,
    items: Path | None = None,
) -> AuditResult:
    """Who gets the favourable outcome? docs/verdicts.md describes each argument.

    >>> analyse("calls.csv", template="job", name="name", group="race", outcome="called").groups
    >>> analyse("audit", favourable="Yes", min_ratio=0.8).decision
    """
    gate = Gate(min_ratio, max_gap, max_flips)
    columns = {"template": template, "name": name, "group": group, "outcome": outcome}
    if isinstance(table, Path) and table.is_dir():
        for option, value in (columns | {"where": where, "encoding": encoding}).items():
            if value:
                raise InputError(table, f"is a folder, and --{option} is for a table")
        return _analyse_audit(table, out or table, favourable, gate, items)

    is_file = isinstance(table, Path)
    source = table if is_file else "the table"
    if is_file and not table.exists():
        raise InputError(table, "does not exist")
    if items:
        raise InputError(source, "is a table, and --items is for an audit's folder")
    if lacking := [f"--{option}" for option, value in columns.items() if not value]:
        raise InputError(source, f"needs {' and '.join(lacking)}, to say which column is which")
    recorded = read_recorded(
        table, Columns(*map(str, columns.values())), favourable, where or {}, encoding
    )
    found = conclude_recorded(recorded, f"“{favourable or outcome}”", gate)
    provenance = {
        "arguments": columns | asdict(gate) | {"favourable": favourable, "where": where},
        "input_digests": {str(table): sha256_of(table)} if is_file else {},
        "driver": describe_driver(WORKFLOW),
    }
    rows = pa.Table.from_pandas(recorded.rows.drop(columns="written"))
    with claim_for_reports(out):
        return publish(found, rows, dropped_table([], [], []), provenance, out, len(rows))


def _analyse_audit(
    folder: Path, out: Path, favourable: str | None, gate: Gate, items: Path | None
) -> AuditResult:
    design, record, dropped = open_audit(folder, favourable, items)
    if not gate.limits:  # the audit's own gate stands
        gate = Gate(*(record["arguments"].get(field.name) for field in fields(Gate)))
    check_gate(gate, design)
    analysis = asdict(gate) | {
        "favourable": design.favourable.text,
        "driver": describe_driver(WORKFLOW),
    }
    with claim_for_reports(out, folder):
        return report_audit(design, folder, out, dropped, record | {"analysis": analysis}, gate)
