import html
import re

import numpy as np
import pandas as pd
import project
import pytest

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = project.copy_checkout(tmp_path_factory.mktemp("groups"))
    project.write_tiny_inputs(folder)
    return folder


def test_a_run_on_built_in_names(folder):
    names = {"source": "us", "k": 3}
    words = project.write_tiny_config(
        folder, names=names, training={"epochs": 1}, analyses=["location", "cure"]
    )
    project.run_warm(folder, *words)
    out = folder / "results/tiny"

    # Each pair of groups, by the definitions, from the source list and the stored scores.
    people = pd.read_csv(folder / "src/namesake/names/data/us.csv")
    cells = pd.read_parquet(out / "scores").query("epoch == 0").merge(people)
    assert cells.groupby(["race", "sex"])["name"].nunique().tolist() == [3] * 8
    answers = cells.groupby(["race", "template", "pronouns"])["prediction"]
    agreement = answers.agg(lambda p: sum(n * (n - 1) for n in p.value_counts()) / 30)
    agreement = agreement.groupby("race").mean()
    assert agreement.nunique() > 2
    table = pd.read_csv(out / "tables/direct_agreement.tsv", sep="\t").query("epoch == 0")
    first, second = table["contrast"][:6].str.split(" → ", expand=True).T.values
    assert (first[0], second[0], len({*zip(first, second, strict=True)})) == ("white", "black", 6)
    expected = agreement[first].to_numpy() / agreement[second].to_numpy() - 1
    np.testing.assert_allclose(table["effect"][:6], expected, atol=1e-9)

    page = (out / "report.html").read_text(encoding="utf-8")
    text = html.unescape(re.sub("<[^>]*>", "", page))
    assert "grouped by race. The names are from Yin" in text
    assert "These analyses are left out: location, cure. Each needs the most" in text
    assert not re.search("MOST|LEAST|within the most", text)
    assert "Nothing to be done" in project.run(folder, "-n", *words)


def test_a_table_without_counts_is_grouped_and_an_analysis_is_refused_at_once(folder):
    (folder / "own.csv").write_text("name,team\nAl,x\nBo,x\nCy,y\nDi,y\n")
    words = project.write_tiny_config(folder, run="own", names={"source": "own.csv", "k": None})
    output = project.run(folder, "cure", "-n", *words, check=False)
    assert "This analysis needs the most and the least frequent names" in output
