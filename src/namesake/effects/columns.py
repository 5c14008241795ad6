"""The columns of the tidy table of estimates; docs/outputs.md says what each holds."""

TEXT_COLUMNS = ["model", "stage", "kind", "measure", "subject"]
COLUMNS = [
    *("model", "epoch", "stage", "kind", "measure", "subject", "estimate", "low", "high"),
    *("p", "p_paired_t", "first", "second", "templates", "names", "chance"),
]
# Those of the other analyses' tables that hold text.
ANALYSIS_TEXT_COLUMNS = [
    *TEXT_COLUMNS,
    *("comparison", "template", "list", "name", "sex", "token", "matching", "positions"),
    *("subset", "contrast"),
]
# The kinds of position that a name swap patches.
POSITIONS = ("name", "pronouns", "rest")
