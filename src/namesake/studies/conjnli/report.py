"""A ConjNLI run's report, and its one figure."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import cast

import pandas as pd
from matplotlib.figure import Figure

from namesake.reporting.chart import marks_of
from namesake.reporting.figures import WIDTH, draw_marks, legend_above, save
from namesake.reporting.numbers import LEVEL, p_value
from namesake.reporting.page import Picture, Section, render_page
from namesake.reporting.tables import Table
from namesake.storage.files import write_text
from namesake.storage.formats import read_document
from namesake.storage.tsv import read_tsv
from namesake.studies.conjnli.pairs import Pair, load_pairs
from namesake.studies.conjnli.roles import F1, TaggerScore
from namesake.studies.conjnli.settings import DataSet
from namesake.studies.conjnli.subsets import plain_words
from namesake.studies.conjnli.tables import LAYOUTS, SET_TITLES, TEXT_COLUMNS, percent

_TITLES = SET_TITLES | {"roles_train": "Tagger's training", "roles_test": "Tagger's test"}
_CURVE = "Each point is a separate run of adversarial fine-tuning from the same baseline."
_MODELS = (
    "The baseline is trained on MNLI. The adversarial model goes on from it with pairs that differ "
    "by one conjunct, whose labels are heuristic. The predicate-aware model also reads a frozen "
    "semantic role tagger, and the combined model does both."
)


def report_sections(
    tables: Mapping[str, pd.DataFrame],
    sets: Mapping[str, Sequence[Pair]],
    sources: Mapping[str, DataSet],
    tagger: TaggerScore | None,
    curve: bytes | None,
) -> list[Section]:
    laid_out = {name: LAYOUTS[name](data) for name, data in tables.items()}
    sizes = {name: f"{len(pairs):,} pairs" for name, pairs in sets.items()}
    findings = list(_findings(tables["models"], sets["dev"]))
    warnings = list(_warnings(tables["models"], sets, sources))
    if tagger:
        sizes["roles_train"] = f"{tagger['training_sentences']:,} sentences"
        sizes["roles_test"] = f"{tagger['sentences']:,} sentences"
        findings.append(
            f"On sentences that it was not trained on, the role tagger's F1 is "
            f"{_f1(tagger['arguments'])} for arguments and {_f1(tagger['predicates'])} for "
            "finding the predicates."
        )
        if tagger["arguments"]["f1"] < 0.5:
            warnings.append(
                "The role tagger's F1 for arguments is under 50, so these predicate-aware models "
                "say little about whether roles help."
            )
    sections = [
        Section("Findings", findings, warnings=warnings),
        Section(
            "Accuracy",
            [_MODELS] if "mnli_train" in sets else [],
            tables=[table for name, table in laid_out.items() if name != "curve"],
        ),
    ]
    if curve:
        figure = Picture(_CURVE, curve)
        sections.append(Section("Adversarial data", figures=[figure], tables=[laid_out["curve"]]))
    return [*sections, Section("Data", tables=[_data_table(sizes, sources)])]


def plot_curve(curve: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(WIDTH / 2, 2.6))
    panel, marks = figure.subplots(), marks_of(100 * curve[["accuracy", "low", "high"]], "accuracy")
    draw_marks(panel, curve["adversarial_pairs"], marks, 0, label="With 95% interval")
    majority = 100 * curve["majority_accuracy"].iloc[0]
    panel.axhline(majority, color="#555555", linestyle="--", label="Commonest label", linewidth=1)
    panel.xaxis.set_major_formatter("{x:,.0f}")
    panel.set(xlabel="Adversarial pairs (0 is the baseline)", ylabel="ConjNLI dev accuracy (%)")
    panel.grid(axis="y")
    legend_above(figure, 2)
    return figure


def draw_curve(*, table: Path, pdf: Path, png: Path) -> None:
    """Draw accuracy against the amount of adversarial data."""
    save(plot_curve, read_tsv(table, ["model"]), pdf, png)


def write_report(
    *,
    tables: list[Path],
    pairs: list[Path],
    sources: dict[str, DataSet],
    provenance: Path,
    page: Path,
    tagger: Path | None = None,
    curve: Path | None = None,
) -> None:
    """Write a ConjNLI run's report.html."""
    sections = report_sections(
        {path.stem: read_tsv(path, TEXT_COLUMNS) for path in tables},
        {path.stem: load_pairs(path) for path in pairs},
        sources,
        cast(TaggerScore, read_document(tagger, "tagger-summary")) if tagger else None,
        curve.read_bytes() if curve else None,
    )
    title = 'Does the model understand "and", "or" and "but"?'
    write_text(page, render_page(title, sections, read_document(provenance, "provenance")))


def _findings(models: pd.DataFrame, dev: Sequence[Pair]) -> Iterator[str]:
    rows = models[models["set"] == "dev"]
    best = rows.loc[rows["correct"].idxmax()]
    [(label, count)] = Counter(pair.label for pair in dev).most_common(1)
    yield (
        f"The highest accuracy on ConjNLI dev is {best.accuracy:.1%}, from {best.model}: "
        f"{best.correct} of {best.total} pairs (95% interval {best.low:.1%} to {best.high:.1%}). "
        f"Always answering {label} would give {count / len(dev):.1%}."
    )
    for row in rows.dropna(subset="p").itertuples():
        verdict = "a clear difference" if row.p_holm <= LEVEL else "which chance could explain"
        yield (
            f"The {row.model} model gets {row.accuracy:.1%}, {100 * row.difference:+.1f} points "
            f"from the baseline (95% interval {100 * row.difference_low:+.1f} to "
            f"{100 * row.difference_high:+.1f}), {verdict} (Holm's p {p_value(row.p_holm)})."
        )


def _warnings(
    models: pd.DataFrame, sets: Mapping[str, Sequence[Pair]], sources: Mapping[str, DataSet]
) -> Iterator[str]:
    if other := [
        _TITLES[name] for name, s in sources.items() if s.limit or s.source != "published"
    ]:
        yield (
            f"These are not the whole published sets: {', '.join(other)}. The figures here cannot "
            "be compared with the paper's."
        )
    taught = {_key(pair) for name in ("mnli_train", "adversarial") for pair in sets.get(name, ())}
    for name in models["set"].unique():
        if seen := sum(_key(pair) in taught for pair in sets[name]):
            yield f"{_TITLES[name]}: {seen} of its pairs are also in the training data."
    for row in models.query("truncated > 0").itertuples():
        yield f"{_TITLES[row.set]}: {row.truncated} of its pairs were cut to fit {row.model}."


def _key(pair: Pair) -> str:
    return "\t".join(" ".join(plain_words(text)) for text in (pair.premise, pair.hypothesis))


def _f1(score: F1) -> str:
    return " ".join(percent(score["f1"], score["low"], score["high"]))


def _data_table(sizes: Mapping[str, str], sources: Mapping[str, DataSet]) -> Table:
    rows = [
        [[_TITLES[name]], [each.source], [sizes[name], *(["a seeded cut"] if each.limit else [])]]
        for name, each in sources.items()
    ]
    note = "The provenance below has each file's digest."
    return Table("What the run used", note, [["Set"], ["Source"], ["Size"]], rows, pd.DataFrame())
