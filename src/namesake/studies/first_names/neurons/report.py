"""The table, coloured text and report section on the components that names' tokens excite."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from namesake.reporting.page import Section, page_environment, render_page
from namesake.reporting.tables import Table, lay_out, write_table
from namesake.storage.files import write_text
from namesake.studies.first_names.analyses import Results
from namesake.studies.first_names.neurons.figure import LEGEND, coloured_texts, plot_neurons
from namesake.studies.first_names.probing.store import read_probes


def section(results: Results) -> Section:
    data = results.tables["neurons"]
    return Section(
        "Which neurons do names excite?",
        [*statements(data), "This is one template: an illustration, not a test."],
        tables=[components_table(data)],
        warnings=results.notes("neurons"),
        html=render_tokens(data),
    )


def components_table(tokens: pd.DataFrame) -> Table:
    table = lay_out(
        "Neuron components at the name",
        "The tokens of each name at its last mention, each with the number of its strongest "
        "component. The numbers of one model mean nothing in another.",
        _last_mentions(tokens),
        "name",
        lambda row: [row.model],
        lambda row: [row.pieces],
        stub=lambda row: [row.name, f"{row.list}, {row.sex}"],
    )
    return replace(table, data=tokens)


def statements(tokens: pd.DataFrame) -> Iterator[str]:
    for model, rows in _last_mentions(tokens).groupby("model", sort=False):
        most, least = (rows[rows["list"] == name] for name in ("MOST", "LEAST"))
        theirs = {component for each in most["components"] for component in each}
        shared = [component in theirs for each in least["components"] for component in each]
        lengths = [side["components"].map(len).mean() for side in (most, least)]
        yield (
            f"{model}: at its last mention, a frequent name has {lengths[0]:.1f} tokens on "
            f"average and a rare one {lengths[1]:.1f}. Of the rare names' {len(shared)} tokens "
            f"there, {sum(shared)} have a strongest component that a frequent name's token has too."
        )


def render_tokens(tokens: pd.DataFrame) -> str:
    template = page_environment(Path(__file__).parent).get_template("tokens.html.j2")
    return template.render(models=coloured_texts(tokens), legend=LEGEND)


def render_token_page(tokens: pd.DataFrame) -> str:
    checkpoints = tokens[["model", "epoch"]].drop_duplicates().to_dict("records")
    body = Section("Each token's strongest component", html=render_tokens(tokens))
    return render_page("Neuron activations", [body], {"checkpoints": checkpoints})


def tabulate_neurons(*, probes: list[Path], table: Path, printed: list[Path], page: Path) -> None:
    """Join the models' neuron components, and write them as coloured text."""
    tokens = read_probes(probes)
    write_table(components_table(tokens), table, *printed)
    write_text(page, render_token_page(tokens))


def _last_mentions(tokens: pd.DataFrame) -> pd.DataFrame:
    keys, rows = ["model", "list", "name", "sex"], []
    for key, own in tokens.groupby(keys, sort=False) if len(tokens) else ():
        last = own[own["mention"] == own["mention"].max()]
        pieces = " + ".join(f"{row.token} ({row.component})" for row in last.itertuples())
        rows.append((*key, pieces, last["component"].tolist()))
    return pd.DataFrame(rows, columns=[*keys, "pieces", "components"])


PLOTS = {"neurons": plot_neurons}
