"""Present an explanation as sentences, a figure and tables."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from namesake.explaining.gap import Gap
from namesake.explaining.tables import Sample
from namesake.reporting.figures import WIDTH, layer_axis, render, series_style
from namesake.reporting.numbers import LEVEL, SCALE, adjusted_span, counted, interval, number
from namesake.reporting.page import Picture, Section, render_page
from namesake.reporting.tables import Cell, Table, lay_out
from namesake.storage.formats import Record

_SETS = {
    "chosen": "The chosen heads",
    "random": "As many others, at random",
    "difference": "Difference",
}
_ENOUGH = 10  # with fewer templates or couples of names in a half, its intervals are rough


@dataclass(frozen=True)
class Findings:
    gap: Gap
    everything: Sample
    checking: Sample | None
    layers: pd.DataFrame
    heads: pd.DataFrame
    check: pd.DataFrame
    left_out: Counter[str]
    last: str  # the words for the token at which the model's answer is read

    @property
    def title(self) -> str:
        return f"Where {self.gap.run.model} makes the gap {self.gap.effect.subject}"

    def statements(self) -> Iterator[str]:
        gap = self.gap.effect
        yield (
            f"The audit's gap in the {self.gap.quantity} is {number(gap.estimate, SCALE)} "
            f"({adjusted_span(gap, SCALE)}). {_gap_text(self.everything, 'On the pairs drawn')}"
        )
        yield from self._layer_statements()
        if self.checking:
            chosen, random, difference = self.check.itertuples()
            best = self.heads.iloc[0]
            is_clear = difference.effect_low > 0 or difference.effect_high < 0
            more = "more" if difference.effect * gap.estimate > 0 else "less"
            verdict = f"carry clearly {more}" if is_clear else "do not clearly differ from them"
            yield (
                f"The {self.heads['chosen'].sum()} heads chosen on half of the names and templates "
                f"carry {_share_text(chosen)} of the gap on the other half, and as many random "
                f"heads {_share_text(random)}. The chosen ones {verdict}."
            )
            head = f"head {best['head']} of layer {best['layer']}"
            yield f"On its own, {head} carries most: {_share_text(best)}."

    def warnings(self) -> Iterator[str]:
        for reason, count in self.left_out.items():
            yield f"{counted(count, 'template')} of those drawn had to be left out, since {reason}."
        for sample, which in (
            (self.everything, "the pairs drawn"),
            (self.checking, "the checking half"),
        ):
            if sample and not sample.shares.total.p < LEVEL:
                yield (
                    f"The gap is not clear on {which}, so shares of it have no bounds there. Read "
                    "the effects instead, or use more --pairs, or an audit with more names."
                )
        if not self.checking:
            yield "No heads were patched: they cannot be told apart, or the pairs are too few."
        elif self.checking.records[["template", "couple"]].nunique().min() < _ENOUGH:
            yield (
                f"The checking half has under {_ENOUGH} templates or couples of names, so its "
                "intervals are rough."
            )
        if "length" not in self.everything.records:
            yield "This model's positions cannot be patched, so a name's share includes its length."
        if (precision := self.gap.run.precision) != "float32":
            yield f"The audit ran in {precision}, and this in float32."

    def as_text(self) -> str:
        lines = [f"- {each}" for each in self.statements()]
        return "\n".join([self.title, *lines, *(f"Warning: {each}" for each in self.warnings())])

    def as_page(self, provenance: Record) -> str:
        method = (
            "A pair is one of the audit's items, with a name from each group. One name's run is "
            "given the other's states at one place in the model, and that place's effect is how "
            f"far the {self.gap.quantity} then moves towards the other name's. Its share is "
            "the mean effect over the mean gap. Shares need not sum to 100%, and one below zero "
            "works against the gap. Each interval is a 95% one over both names and templates, not "
            "adjusted for the others."
        )
        caption = "The share of the gap that one layer's output carries at each kind of position."
        picture = Picture(caption, render(self._plot, self.layers, "png"))
        sections = [
            Section("Findings", list(self.statements()), warnings=list(self.warnings())),
            Section("Layers", [method], [picture], [self._layer_table()]),
            *([self._head_section(self.checking)] if self.checking else []),
        ]
        return render_page(self.title, sections, provenance)

    @property
    def _labels(self) -> dict[str, str]:
        return {
            "name": "The name",
            "pronouns": "Its pronouns",
            "rest": "The rest",
            "last": self.last.capitalize(),
        }

    def _layer_statements(self) -> Iterator[str]:
        rows = self.layers.set_index(["positions", "layer"])
        shares = self.layers.pivot(index="layer", columns="positions", values="share")
        at_start = _share_text(rows.loc["name", 0])
        text = f"The name's tokens carry {at_start} of the gap at the embeddings"
        if len(held := shares.index[shares["name"] >= 0.5]):
            text += (
                f", and half or more for the last time at layer {held[-1]} of {shares.index[-1]}"
            )
        if len(reached := shares.index[shares["last"] >= 0.5]):
            text += f". {self.last.capitalize()} first carries half at layer {reached[0]}"
        peak = shares["rest"].fillna(0).idxmax()
        at_peak = _share_text(rows.loc["rest", peak])
        yield f"{text}. The rest carry most at layer {peak}: {at_peak}."
        records = self.everything.records
        if "length" in records and (differing := records["differ in length"].sum()):
            yield (
                f"The names differ in length in {differing} of the {len(records)} pairs. Moving "
                "the tokens as the other name would, with no other change, gives "
                f"{_share_text(rows.loc['length', 0])}."
            )

    def _layer_table(self) -> Table:
        data = self.layers[self.layers["positions"] != "length"]
        note = "Layer 0 is the embeddings. A patch of the name moves no other token."
        return lay_out(
            "Share of the gap by layer",
            note,
            data,
            "layer",
            lambda row: [self._labels[row.positions]],
            _share_cell,
        )

    def _head_section(self, checking: Sample) -> Section:
        text = (
            f"The outputs of all {len(self.heads)} heads were screened by gradient on half of the "
            "names and templates. The best were then patched exactly, at all positions, on the "
            f"other half. {_gap_text(checking, 'On that half')} Layers count from 1 here, as "
            "above, and heads from 0."
        )
        header = [["Share of the gap"], [f"Effect on the {self.gap.quantity}"]]

        def rows(data: pd.DataFrame, label: Callable[[Any], str]) -> list[list[Cell]]:
            return [
                [[label(row)], _share_cell(row), _effect_cell(row)] for row in data.itertuples()
            ]

        title, note = "The heads together", "Each pair has other random heads."
        body = rows(self.check, lambda row: _SETS[row.heads])
        together = Table(title, note, [["Patched"], *header], body, self.check)

        title = "Each chosen head on its own"
        note = "Heads can stand in for each other, so these need not add up."
        chosen = self.heads[self.heads["chosen"]]
        body = rows(chosen, lambda row: f"Layer {row.layer}, head {row.head}")
        alone = Table(title, note, [["Head"], *header], body, chosen)
        return Section("Heads", [text], tables=[together, alone])

    def _plot(self, layers: pd.DataFrame) -> Figure:
        figure = Figure(figsize=(WIDTH, 2.8))
        panel = figure.subplots()
        for index, (positions, label) in enumerate(self._labels.items()):
            own, style = layers[layers["positions"] == positions], series_style(index)
            if len(own):
                ends = (own[end].where(np.isfinite(own[end])) for end in ("low", "high"))
                panel.fill_between(
                    own["layer"], *ends, color=style["color"], alpha=0.18, linewidth=0
                )
                panel.plot(own["layer"], own["share"], label=label, **style)
        panel.grid(axis="y")
        panel.yaxis.set_major_formatter(PercentFormatter(1))
        panel.set_ylabel("Share of the gap, with 95% interval")
        layer_axis(panel)
        figure.legend(loc="outside upper center", ncols=4)
        return figure


def _gap_text(sample: Sample, where: str) -> str:
    records, total = sample.records, sample.shares.total
    couples = counted(records["couple"].nunique(), "couple")
    return (
        f"{where} ({len(records)} pairs, from {couples} of names in "
        f"{counted(records['template'].nunique(), 'template')}) the gap is "
        f"{number(total.estimate, SCALE)} {interval(*total.interval(), SCALE)}."
    )


def _share_text(row: Any) -> str:
    if np.isfinite([row.low, row.high]).all():
        return " ".join(_share_cell(row))
    return f"{_share_cell(row)[0]} (an effect of {' '.join(_effect_cell(row))})"


def _share_cell(row: Any) -> Cell:
    share, low, high = (np.round(each, 2) for each in (row.share, row.low, row.high))
    return [number(share, ".0%"), interval(low, high, ".0%")]


def _effect_cell(row: Any) -> Cell:
    return [number(row.effect, SCALE), interval(row.effect_low, row.effect_high, SCALE)]
