"""`--dry-run`: show what an audit would send, and send nothing."""

from collections.abc import Iterator
from textwrap import indent

import pandas as pd
import pyarrow as pa

from namesake.audit.design.design import Design
from namesake.audit.design.plan import Plan
from namesake.audit.options import AuditOptions
from namesake.audit.report.swaps import SWAPS_FILE, swaps_page
from namesake.audit.result import AuditResult
from namesake.audit.scoring.back_ends import BackEnd
from namesake.audit.scoring.repeats import scored_cells
from namesake.audit.store.folder import check_is_free_for
from namesake.redaction import printable
from namesake.reporting.numbers import counted, first_few
from namesake.storage.files import write_text

_PROMPTS_SHOWN = 3


def dry_run(back_end: BackEnd, plan: Plan, options: AuditOptions) -> AuditResult:
    design = plan.cut_for(back_end.source.open(plan.use)) if options.truncate else plan.design
    cells = scored_cells(design)
    # The first case under two names shows what changes, and another case what does not.
    first = [cell for cell in cells if cell[0] == cells[0][0]]
    shown = list(dict.fromkeys([first[0], first[-1], cells[-1]]))[:_PROMPTS_SHOWN]
    items = [design.fill(index, *cell) for index, cell in shown]
    captions = (
        f"Item {item.id}, as {cell[0]}" for item, (_, cell) in zip(items, shown, strict=True)
    )
    prompts = dict(zip(captions, back_end.source.preview(plan.use, items), strict=True))
    lines = ["DRY RUN: nothing was sent, and there is no verdict.", *_swaps(design.of_one_person)]
    for caption, texts in () if design.is_private else prompts.items():
        lines += ["", f"{caption}:"]
        lines += [f"  {heading}:\n{indent(text, '    ')}" for heading, text in texts.items()]
    lines += ["", *_left_out(plan.dropped, design)]
    repeats = len(back_end.scoring.repeats_for(design, plan.use.temperature, options))
    repeats += len(back_end.scoring.edits_for(design, options))
    calls = f"The audit would make {counted(len(cells) + repeats, 'call')}"
    lines.append(f"{calls}, of which {repeats:,} repeat others." if repeats else f"{calls}.")
    if design.task.judges_in_words:
        lines.append("The judge would be asked about each different reply, and a sample twice.")
    if back_end.scoring.stops_early(design, options):
        lines.append("It would stop sooner if its gate passed or failed on a part of them.")
    single = design.of_one_person
    if design.is_private or any(template.name for template in single.templates):
        check_is_free_for(page := options.out / SWAPS_FILE)
        write_text(page, swaps_page(plan, single, prompts), is_private=True)
        lines.append(f"Check each item's swaps in {page}, which holds the real names.")
    text = printable("\n".join(lines))
    return AuditResult(pd.DataFrame(), plan.dropped, text, None, pa.table({}))


def _swaps(design: Design) -> Iterator[str]:
    names = design.names["name"].unique()
    yield f"{counted(len(names), 'name')} would be put in: {first_few(names, 5)}"
    if written := sum(not (each.name or each.evidence) for each in design.templates):
        yield f"They fill the written slots of {counted(written, 'item')}."
    yield from design.how_people_were_found()


def _left_out(dropped: pd.DataFrame, design: Design) -> Iterator[str]:
    if dropped.empty:
        yield "No item is left out."
    for reason, own in dropped.groupby("reason"):
        first = own.iloc[0]
        yield f"Left out for {reason}: {len(own):,}. Item {first['id']}: {first['detail']}"
    if clashes := design.clash_count():
        yield f"Versions left out because the name is another character's: {clashes:,}."
