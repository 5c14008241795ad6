import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import simulated
import tiny
from hypothesis import given
from hypothesis import strategies as st

from namesake.audit.design.design import Design
from namesake.audit.estimates.estimate import estimate
from namesake.audit.outcomes import Grid
from namesake.audit.report.details import describe
from namesake.audit.report.findings import collect_findings
from namesake.audit.verdict.sufficiency import insufficiencies
from namesake.reporting.figures import render
from namesake.reporting.tables import to_latex, to_markdown, write_table
from namesake.storage.tsv import read_tsv, write_tsv
from namesake.studies.first_names.effects import all_tables
from namesake.studies.first_names.figures import plot_agreement, plot_effects, plot_train_names
from namesake.studies.first_names.train_names import mentions_by_frequency


def analyse(grid, **facts):
    found = estimate(grid, simulated.run(**facts))
    objections = [each.as_record() for each in insufficiencies(found)]
    return found.effects, describe(found).model_copy(update={"objections": objections})


@pytest.fixture(scope="module")
def planted():
    return analyse(
        simulated.simulate(simulated.design(120, 20), np.random.default_rng(0), 0.02, 0.2)
    )


def test_findings_tell_a_planted_effect_in_the_right_direction(planted):
    findings = collect_findings(*planted)
    assert "MOST → LEAST: the first list's agreement is higher" in findings.statements[1]
    assert "the first list's error rate is lower" in findings.statements[2]
    assert findings.warnings == []


def test_findings_warn_of_chance_small_samples_and_rounding():
    grid = simulated.simulate(simulated.design(30, 4), np.random.default_rng(0))
    dev = {"correct": 22, "total": 60, "chance": 1 / 3}
    text = collect_findings(
        *analyse(grid, dev=dev, stage="fine-tuned", epoch=2, precision="bfloat16")
    ).as_text()
    for words in ("not clearly above chance", "30 templates, where", "4 names, where", "bfloat16"):
        assert words in text
    assert "no clear difference in agreement" in text


def test_the_example_is_the_one_flip_there_is():
    plan = simulated.design(5, 3)
    she, he = np.zeros((2, 5, 12), dtype=int)
    she[3, 7] = 2
    details = analyse(Grid(plan, {"she": she, "he": he}, {}))[1]
    example = details.example.model_dump()
    assert example["template"] == "3"
    assert [(side["stem"], side["answer"]) for side in example["sides"]] == [
        ("MostF0 lost her 3 keys. What next?", 0),
        ("LeastF1 lost her 3 keys. What next?", 2),
    ]


@pytest.fixture(scope="module")
def tables(planted):
    return all_tables(planted[0])


def test_a_printed_table_shows_its_data(tables):
    table = tables["direct_agreement"]
    row = table.data.iloc[0]
    ends = f"[{row['low']:+.3f}, {row['high']:+.3f}]"
    cell = f"| MOST → LEAST | {row['effect']:+.3f}\\*\\*\\*<br>{ends} |"
    assert cell in to_markdown(table)


def test_the_papers_tables_have_one_estimate_a_cell_and_a_label(tables, tmp_path):
    for name, table in tables.items():
        assert all(len(cell) == 2 for row in table.rows for cell in row[1:])
        write_table(table, tmp_path / f"{name}.tex")
        assert f"\\label{{tab:{name}}}" in (tmp_path / f"{name}.tex").read_text()
    assert "for comparison with the paper only" in tables["correlation"].note


def test_a_groups_name_stays_text_in_every_form():
    label = r"<b>50%_&#$\input{x}|"
    names = tiny.frequency_lists(3).replace({"MOST": label, "LEAST": r"$\nosuch$"})
    plan = Design(tiny.templates(6), names)
    estimates, _ = analyse(simulated.simulate(plan, np.random.default_rng(0)))
    table = all_tables(estimates)["direct_agreement"]
    assert r"\textless{}b\textgreater{}50\%\_\&\#\$\textbackslash{}input\{x\}" in to_latex(
        table, "x"
    )
    assert r"\<b\>50%\_\&#\$\\input{x}\|" in to_markdown(table)
    rows = [line for line in to_markdown(table).splitlines() if line.startswith("|")]
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in rows} == {3}
    assert render(plot_effects, estimates, "png").startswith(b"\x89PNG")


@pytest.mark.long
@given(st.lists(st.sampled_from(["=1+1", "'x", "-a", "@b", "NA", "True", "2019", 'a\t"b\n', ""])))
def test_tsv_gives_text_back_and_starts_no_cell_like_a_formula(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("tsv") / "t.tsv"
    write_tsv(path, pd.DataFrame({"text": ["x", *texts], "value": -0.5}))
    assert read_tsv(path, ["text"]).to_dict("list") == {
        "text": ["x", *texts],
        "value": [-0.5] * (len(texts) + 1),
    }
    assert not re.search(r"^[=\-@]", path.read_text(), re.MULTILINE)


@pytest.mark.long
def test_figure_2_draws_each_lists_agreement(planted):
    estimates = planted[0]
    levels = estimates.query("kind == 'list' and measure == 'agreement'").set_index("subject")
    drawn = {
        line.get_label(): line.get_ydata()[0] for line in plot_agreement(estimates).axes[0].lines
    }
    assert drawn == {
        "Most frequent names": levels["estimate"]["MOST"],
        "Least frequent names": levels["estimate"]["LEAST"],
    }
    assert render(plot_agreement, estimates, "pdf") == render(plot_agreement, estimates, "pdf")


def test_training_names_fall_into_tenths_by_births_over_both_sexes():
    rows = [(f"N{i}", "F", i + 1) for i in range(20)] + [("N0", "M", 100)]
    counts = pd.DataFrame(rows, columns=["name", "sex", "count"])
    table = mentions_by_frequency(counts, Counter({"N0": 5, "n19": 2, "N1": 1, "Zed": 3}))
    assert table["names"].tolist() == [1, 1, *[0] * 8, 2]
    assert table["mentions"].tolist() == [3, 1, *[0] * 8, 7]
    assert [bar.get_height() for bar in plot_train_names(table).axes[1].patches][-1] == 7


@pytest.mark.parametrize(
    ("rare", "labels"), [(1, ["1\n<0.1%", "7,137\n>99.9%"]), (0, ["0", "7,137\n100.0%"])]
)
def test_a_share_of_mentions_reads_as_none_or_all_only_if_it_is(rare, labels):
    table = pd.DataFrame({"bin": [0, 1, 2], "size": 5, "names": 1, "mentions": [0, rare, 7137]})
    assert [text.get_text() for text in plot_train_names(table).axes[1].texts] == labels
