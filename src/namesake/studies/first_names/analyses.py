"""What the analyses share: their tables' columns, and what their report sections are made from."""

from namesake.audit.estimates import TEXT_COLUMNS

# Those of the other analyses' tables that hold text.
ANALYSIS_TEXT_COLUMNS = [
    *TEXT_COLUMNS,
    *("comparison", "template", "list", "name", "sex", "token", "matching", "positions"),
    *("subset", "contrast"),
]
