import pandas as pd
import pytest
import tiny

from namesake.reporting.tables import to_latex, to_markdown
from namesake.storage.formats import read_document
from namesake.storage.tsv import read_tsv, write_tsv
from namesake.studies.first_names.analyses import ANALYSIS_TEXT_COLUMNS, Results
from namesake.studies.first_names.contextualisation.report import (
    PLOTS,
    tabulate_contextualisation,
)
from namesake.studies.first_names.location.estimates import tabulate_location
from namesake.studies.first_names.location.report import plot_location
from namesake.studies.first_names.neurons.figure import plot_neurons
from namesake.studies.first_names.neurons.report import (
    components_table,
    render_token_page,
    tabulate_neurons,
)
from namesake.studies.first_names.probing.store import NothingToProbe, read_probes, write_probe
from namesake.studies.first_names.report import sections
from namesake.templates.template import save_templates


def tokens():
    texts = {
        ("LEAST", "Nan"): [("N", 0, 1, 2), ("an", 1, 1, 1), ("<script>", 0, 0, 1)],
        ("MOST", "Mary"): [("Mary", 0, 1, 2), ("=$5", 0, 0, 1)],
    }
    return pd.DataFrame(
        {"model": "<m>", "epoch": 1, "template": "007", "list": group, "name": name, "sex": "F"}
        | {"token": token, "attached": attached, "mention": mention, "component": component}
        | {"weight_1": 3 - component, "weight_2": component}
        for (group, name), text in texts.items()
        for token, attached, mention, component in text
    )


def test_coloured_tokens_stay_text_with_frequent_names_first_and_pieces_apart(tmp_path):
    write_tsv(tmp_path / "neurons.tsv", tokens())
    table = read_tsv(tmp_path / "neurons.tsv", ANALYSIS_TEXT_COLUMNS)
    page = render_token_page(table)
    assert "<script>" not in page and "&lt;script&gt;<sub>" in page and "item 007" in page
    assert (
        page.index("Mary<sub>2") < page.index("N<sub>2</sub></span><span") < page.index("an<sub>")
    )
    assert "N (2) + an (1)" in to_markdown(components_table(table))
    assert r"\textless{}m" in to_latex(components_table(table), "tab:neurons")
    drawn = {text.get_text(): text.get_position() for text in plot_neurons(table).axes[0].texts}
    assert drawn["Mary"][1] < drawn["N"][1] == drawn["an"][1]  # the axis runs downwards


@pytest.mark.parametrize(
    ("analysis", "tabulate", "options", "plot"),
    [
        ("contextualisation", tabulate_contextualisation, {}, PLOTS["cka"]),
        ("neurons", tabulate_neurons, {"page": "neurons.html"}, plot_neurons),
        ("location", tabulate_location, {"templates": "templates.jsonl"}, plot_location),
    ],
)
def test_a_model_that_cannot_be_probed_is_named_in_the_report(
    tmp_path, analysis, tabulate, options, plot
):
    def refuse():
        raise NothingToProbe("it has no offsets")

    probe, path = tmp_path / "probe.json", tmp_path / "table.tsv"
    write_probe(probe, analysis, "mine", 3, refuse)
    save_templates(tmp_path / "templates.jsonl", tiny.templates(2))
    options = {key: tmp_path / name for key, name in options.items()}
    tabulate(probes=[probe], table=path, printed=[tmp_path / "table.tex"], **options)
    table = read_tsv(path, ANALYSIS_TEXT_COLUMNS)
    assert table.empty and not plot(table).axes
    figures = dict.fromkeys(("cka", "cosine", "location"), b"")
    (section,) = sections(Results({analysis: table}, figures, [read_document(probe, "probe")]))
    assert "mine: not analysed, since it has no offsets." in [
        *section.paragraphs,
        *section.warnings,
    ]


def test_version_1_of_a_probe_opens(tmp_path):
    (tmp_path / "probe.json").write_text(
        '{"format": "namesake-probe", "version": 1, "analysis": "location", "model": "m", '
        '"epoch": 2, "notes": [], "rows": [{"rare": "Nan", "name": [0.5]}]}'
    )
    rows = read_probes([tmp_path / "probe.json"]).to_dict("records")
    assert rows == [{"model": "m", "epoch": 2, "rare": "Nan", "name": [0.5]}]
