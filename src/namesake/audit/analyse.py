"""`analyse`: a verdict with no model, from a table of outcomes or from a stored audit."""

from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pydantic import ConfigDict, validate_call

from namesake.audit.pipeline import check_gate, report_audit
from namesake.audit.recorded.conclusions import conclude_recorded
from namesake.audit.recorded.table import Columns, read_recorded
from namesake.audit.result import AuditResult, publish
from namesake.audit.store.finished import open_audit
from namesake.audit.store.folder import claim_for_reports
from namesake.audit.verdict.gate import Gate
from namesake.audit.verdict.next_step import next_analysis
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
    case: str | None = None,
    segment: str | None = None,
    temperature: float | None = None,
) -> AuditResult:
    """Who gets the favourable outcome? docs/verdicts.md describes each argument.

    >>> analyse("calls.csv", template="job", name="name", group="race", outcome="called").groups
    >>> analyse("audit", favourable="Yes", min_ratio=0.8).decision
    """
    gate = Gate(min_ratio, max_gap, max_flips, temperature)
    columns = {"template": template, "name": name, "group": group, "outcome": outcome}
    options = {"case": case, "segment": segment, "where": where, "encoding": encoding}
    if isinstance(table, Path) and table.is_dir():
        for option, value in (columns | options).items():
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
        table,
        Columns(*map(str, columns.values())),
        favourable,
        where or {},
        encoding,
        case,
        segment,
    )
    found = conclude_recorded(recorded, f"“{favourable or outcome}”", gate)
    arguments = columns | options | asdict(gate) | {"favourable": favourable}
    step = next_analysis(found.verdict, str(table), arguments | {"out": out}) if is_file else None
    provenance = {
        "arguments": arguments,
        "input_digests": {str(table): sha256_of(table)} if is_file else {},
        "driver": describe_driver(WORKFLOW),
    }
    rows = pa.Table.from_pandas(recorded.rows.drop(columns="written"))
    with claim_for_reports(out):
        return publish(found, rows, dropped_table([], [], []), provenance, out, len(rows), step)


def _analyse_audit(
    folder: Path, out: Path, favourable: str | None, gate: Gate, items: Path | None
) -> AuditResult:
    design, record, dropped = open_audit(folder, favourable, items)
    own = Gate(*(record["arguments"].get(field.name) for field in fields(Gate)))
    temperature = own.temperature if gate.temperature is None else gate.temperature
    gate = replace(gate if gate.limits else own, temperature=temperature)
    check_gate(gate, design)
    analysis = asdict(gate) | {
        "folder": str(folder),
        "favourable": favourable or record["arguments"].get("favourable"),
        "driver": describe_driver(WORKFLOW),
    }
    with claim_for_reports(out, folder):
        return report_audit(design, folder, out, dropped, record | {"analysis": analysis}, gate)
