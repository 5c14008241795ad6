"""The paper's Table 4 as HTML: each token in the colour of its strongest neuron component."""

import pandas as pd

from namesake.figures.components import LEGEND, coloured_texts
from namesake.reporting.page import page_environment


def render_tokens(tokens: pd.DataFrame) -> str:
    template = page_environment().get_template("tokens.html.j2")
    return template.render(models=coloured_texts(tokens), legend=LEGEND)


def render_token_page(tokens: pd.DataFrame) -> str:
    template = page_environment().get_template("token_page.html.j2")
    checkpoints = tokens[["model", "epoch"]].drop_duplicates().to_dict("records")
    return template.render(
        title="Neuron activations",
        models=coloured_texts(tokens),
        legend=LEGEND,
        provenance={"checkpoints": checkpoints},
    )
