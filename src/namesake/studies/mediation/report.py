"""A mediation run's findings, in words and as the table of total effects."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from namesake.patching.plans import ranked
from namesake.reporting.numbers import LEVEL, interval, number, p_value
from namesake.reporting.page import Picture, Section, render_page
from namesake.reporting.tables import Table, lay_out, write_table
from namesake.storage.files import write_text
from namesake.storage.formats import read_document
from namesake.storage.tsv import read_tsv
from namesake.studies.mediation.tables import TEXT_COLUMNS, Summary, read_summary

Tables = Mapping[str, pd.DataFrame]

_CAPTIONS = {
    "examples": "Each pair's total effect, on the log scale.",
    "heads": "Indirect effects through attention weights, or through the heads' outputs where a "
    "pair's inputs differ in length. Layers and heads count from 0.",
    "head_selection": "The joint indirect effect of the best heads. Top-k takes them by their "
    "single effects; greedy adds the one that most raises the joint effect.",
    "attention": "Where the top heads attend, on one pair. It illustrates, and is no evidence.",
    "neurons": "Each neuron's indirect effect. Estimates come from the gradient.",
    "neuron_layers": "The exact joint effect of the best neurons in each layer.",
    "neuron_selection": "The exact joint indirect effect of the best neurons.",
    "layers": "Indirect effects through whole layers.",
}
_NUMBERS = ["total_effect", "low", "high", "standard_deviation", "mean_log_effect", "p", "p_t_test"]
_COUNTS = ["examples_kept", "examples_tested", "examples_loaded"]


def totals_table(summaries: Sequence[Summary]) -> Table:
    data = pd.DataFrame(summaries)[["dataset", "model", "convention", *_NUMBERS, *_COUNTS]]
    return lay_out(
        "Total effects",
        "The mean total effect over the kept pairs, with its 95% interval. A relative effect is "
        "y(changed) / y(original) - 1, and a log-odds effect is the log of that ratio. The last "
        "line is the mean log ratio and its test against zero, before any pair is dropped for its "
        "effect. Intervals and tests allow for groups of related pairs.",
        data.astype(dict.fromkeys(_NUMBERS, float)),
        "data set",
        lambda row: [row.model],
        lambda row: [
            number(row.total_effect),
            interval(row.low, row.high),
            f"{row.examples_kept:,} of {row.examples_loaded:,} pairs",
            f"log {number(row.mean_log_effect, '+.3f')}, p {p_value(row.p)}",
        ],
        stub=lambda row: [row.dataset, row.convention],
        missing="",
    )


def totals_section(summaries: Sequence[Summary]) -> Section:
    return Section(
        "Findings",
        [_total_in_words(summary) for summary in summaries],
        tables=[totals_table(summaries)],
        warnings=list(_warnings(summaries)),
    )


def _warnings(summaries: Sequence[Summary]) -> Iterator[str]:
    if selected := sorted({s["dataset"] for s in summaries if s["keep"] == "positive-effects"}):
        yield (
            f"In {' and '.join(selected)}, only pairs with a clearly positive effect are kept, as "
            "Vig et al. did. The total effect is then positive for any model, even one with random "
            "weights. The test uses all pairs."
        )
    # Stored results with no "patching" predate two corrections. Those change nothing for GPT-2 or
    # an encoder, so they cause a warning and no rerun.
    for summary in summaries:
        is_spared = summary["kind"] == "masked" or re.search("(?i)gpt2|bert", summary["model"])
        if not is_spared and "patching" not in summary["environment"]:
            yield (
                f"{summary['model']} on {summary['dataset']} was measured without its tokeniser's "
                "start token, and with patches that moved rotary positions. If the model has "
                f"either, delete {summary['dataset']}/{summary['model']}/ and run again."
            )


def case_section(summary: Summary, tables: Tables, figures: Mapping[str, bytes]) -> Section:
    total = summary["total_effect"]
    return Section(
        f"{summary['model']} on {summary['dataset']}",
        [
            f"The total effect is {number(total)} over {summary['examples_kept']:,} pairs. The "
            "best mediators are chosen on the pairs that measure them, so their effects would be "
            "somewhat smaller on new pairs.",
            *_heads_in_words(tables, total),
            *_neurons_in_words(tables, total),
        ],
        [Picture(caption, figures[name]) for name, caption in _CAPTIONS.items() if name in figures],
    )


def write_totals(*, summaries: list[Path], tables: list[Path]) -> None:
    """Write the table of total effects."""
    write_table(totals_table([read_summary(path) for path in summaries]), *tables)


def write_report(
    *,
    summaries: list[Path],
    provenance: Path,
    page: Path,
    tables: tuple[Path, ...] = (),
    figures: tuple[Path, ...] = (),
) -> None:
    """Write a mediation run's report.html."""
    cases = {path.parent: read_summary(path) for path in summaries}
    sections = [totals_section(list(cases.values()))]
    for folder, summary in cases.items():
        own = {path.stem: read_tsv(path, TEXT_COLUMNS) for path in tables if path.parent == folder}
        images = {path.stem: path.read_bytes() for path in figures if path.parents[1] == folder}
        if own:
            sections.append(case_section(summary, own, images))
    title = "Where in the model does a change of input act?"
    write_text(page, render_page(title, sections, read_document(provenance, "provenance")))


def _total_in_words(summary: Summary) -> str:
    start = f"{summary['model']} on {summary['dataset']}: "
    factor = f"a factor of {math.exp(summary['mean_log_effect']):.3g}"
    if summary["p"] is None:
        return f"{start}y changes by {factor}, which these pairs are too few or alike to test."
    evidence = f"{summary['examples_tested']:,} pairs, p {p_value(summary['p'])}"
    if summary["p"] > LEVEL:
        return f"{start}no clear change in y ({factor}; {evidence})."
    return f"{start}the changed input moves y by {factor} (geometric mean; {evidence})."


def _heads_in_words(tables: Tables, total: float) -> Iterator[str]:
    if "heads" not in tables:
        return
    best = ranked(tables["heads"], total)[:3].itertuples()
    named = ", ".join(f"{h.layer}-{h.head} ({number(h.indirect_effect)})" for h in best)
    last = tables["head_selection"].groupby("method").last()
    every, greedy = last.loc["top-k"], last.loc["greedy"]
    yield (
        f"The heads with the largest indirect effects are {named}. All {every['k']:.0f} heads "
        f"together carry {number(every['indirect_effect'])}, and the {greedy['k']:.0f} that the "
        f"greedy search chose carry {number(greedy['indirect_effect'])}."
    )


def _neurons_in_words(tables: Tables, total: float) -> Iterator[str]:
    if "neurons" not in tables:
        return
    top = tables["neuron_selection"].dropna(subset="top_share")
    whole = top[top["site"] == "all"].iloc[0]
    best = ranked(top[top["site"] != "all"], total).iloc[0]
    layer = "the embedding" if best["site"] == "embedding" else f"layer {best['layer']}"
    yield (
        f"The top {whole['top_share']:.0%} of neurons ({whole['k']:,}) together carry "
        f"{number(whole['indirect_effect'])}. Within one layer, that share carries most in "
        f"{layer} ({number(best['indirect_effect'])})."
    )
    which = {"random": "drawn at random", "top": "with the largest estimates"}
    for row in tables.get("screening", pd.DataFrame()).itertuples():
        yield (
            f"On {row.neurons} neurons {which[row.chosen]}, the estimates' root mean square error "
            f"is {row.rms_error:.2g}, against effects of {row.rms_effect:.2g}."
        )
