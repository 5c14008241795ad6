"""The study's report.html: the audit's, with a section for each analysis that ran."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from namesake.audit.estimates import TEXT_COLUMNS
from namesake.audit.report import render_report
from namesake.reporting.page import Picture, Section
from namesake.storage.files import write_text
from namesake.storage.formats import Record, read_document
from namesake.storage.tsv import read_tsv
from namesake.studies.first_names.analyses import ANALYSIS_TEXT_COLUMNS
from namesake.studies.first_names.contextualisation import report as contextualisation
from namesake.studies.first_names.cure import report as cure
from namesake.studies.first_names.location import report as location
from namesake.studies.first_names.neurons import report as neurons
from namesake.studies.first_names.neurons.report import render_tokens
from namesake.studies.first_names.robustness import report as robustness
from namesake.studies.first_names.tokenisation import report as tokenisation
from namesake.templates.dropped import read_dropped

_CAPTIONS = {
    "cka": "Linear CKA between different names, by layer (the paper's Figure 3).",
    "cosine": "Cosine similarity between different names, by layer (the paper's Figure 4).",
    "matched": "Direct effects as drawn, between lists of equal token counts, and between lists "
    "that differ mainly in token count.",
    "frequency_bins": "Agreement by births and token count. A missing point has too few names.",
    "location": "The share of the change in log odds that is undone by restoring the frequent "
    "name's states at one layer and one kind of position.",
    "robustness": "Direct effects over all seeds and draws. Each tick is one seed with one draw.",
    "cure": "The cure minus the baseline. An interval that holds zero allows for no change.",
}


def sections(
    tables: Mapping[str, pd.DataFrame],
    figures: Mapping[str, bytes],
    probes: Sequence[Record],
    renamings: Sequence[Record],
) -> Iterator[tuple[Section, str]]:
    """Each with any HTML that follows it. `tables` and `figures` are by their files' names."""

    def pictures(*names: str) -> list[Picture]:
        return [Picture(_CAPTIONS[name], figures[name]) for name in names]

    def notes(analysis: str) -> list[str]:
        return [note for each in probes if each["analysis"] == analysis for note in each["notes"]]

    def section(title: str, paragraphs: list[str], **parts: Sequence) -> Section:
        parts["tables"] = [table for table in parts["tables"] if table.rows]
        return Section(title, paragraphs, **parts)

    if (data := tables.get("contextualisation")) is not None:
        caveat = (
            "A rare name's vector is a mean of more tokens, and that alone draws rare names "
            "together. These are descriptions of the names at hand, with no test."
        )
        made = section(
            "How alike are names inside the model?",
            [*contextualisation.statements(data), caveat, *notes("contextualisation")],
            figures=pictures("cka", "cosine"),
            tables=[contextualisation.similarity_table(data)],
        )
        yield made, ""
    if (data := tables.get("neurons")) is not None:
        made = section(
            "Which neurons do names excite?",
            [*neurons.statements(data), "This is one template: an illustration, not a test."],
            tables=[neurons.components_table(data)],
            warnings=notes("neurons"),
        )
        yield made, render_tokens(data)
    if (data := tables.get("matched")) is not None:
        caveat = (
            "Rare names have more tokens, so the effect of frequency may be one of length. A gap "
            "between lists of equal token counts is not. But a rare name that is a single token "
            "is usually also a word, a place or a brand, so read both matched contrasts."
        )
        made = section(
            "Frequency or tokenisation?",
            [caveat, *tokenisation.statements(data)],
            figures=pictures("matched", "frequency_bins"),
            tables=[
                tokenisation.matched_table(data),
                tokenisation.bins_table(tables["frequency_bins"]),
            ],
            warnings=list(tokenisation.warnings(data)),
        )
        yield made, ""
    if (data := tables.get("robustness")) is not None:
        made = section(
            "Does it hold up?",
            list(robustness.statements(data)),
            figures=pictures("robustness"),
            tables=[robustness.robustness_table(data)],
            warnings=list(robustness.warnings(data)),
        )
        yield made, ""
    if (data := tables.get("location")) is not None:
        made = section(
            "Where does it happen?",
            list(location.statements(data)),
            figures=pictures("location"),
            tables=[location.location_table(data)],
            warnings=notes("location"),
        )
        yield made, ""
    if (data := tables.get("cure")) is not None:
        caveat = (
            "Each arm is one training run, and the intervals take both as given. Another seed "
            "alone would also move these values."
        )
        made = section(
            "Does training on diverse names cure it?",
            list(cure.statements(data, renamings)),
            figures=pictures("cure"),
            tables=[cure.cure_table(data)],
            warnings=[caveat],
        )
        yield made, ""


def write_report(
    *,
    estimates: Path,
    details: list[Path],
    dropped: Path,
    provenance: Path,
    figures: list[Path],
    page: Path,
    tables: tuple[Path, ...] = (),
    probes: tuple[Path, ...] = (),
    renamings: tuple[Path, ...] = (),
) -> None:
    """Write report.html."""
    pictures = {path.stem: path.read_bytes() for path in figures}
    analyses = sections(
        {path.stem: read_tsv(path, ANALYSIS_TEXT_COLUMNS) for path in tables},
        pictures,
        [read_document(path, "probe") for path in probes],
        [read_document(path, "renaming") for path in renamings],
    )
    html = render_report(
        read_tsv(estimates, TEXT_COLUMNS),
        [read_document(path, "details") for path in details],
        pictures,
        read_dropped(dropped),
        read_document(provenance, "provenance"),
        list(analyses),
    )
    write_text(page, html)
