"""Read a number in a table's cell, as people and spreadsheets write it."""

import math
import re
from decimal import Decimal

from namesake.reading.rows import Row

# NFKC would do most of this, but it also turns 10² into 102.
_TO_ASCII = {
    **{full_width: full_width - 0xFEE0 for full_width in range(0xFF01, 0xFF5F)},
    **dict.fromkeys(map(ord, "\u2212\u2013"), ord("-")),  # a minus sign, and an en dash
}
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?")
_FRACTION_OR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# Western groups of three, or Indian groups of two before the last three.
_GROUPED = re.compile(
    r"(?P<whole>[1-9][0-9]{0,2}(?P<mark>[,.' \u2019\u2009])"
    r"(?:[0-9]{2,3}(?P=mark)){0,3}[0-9]{3})(?:(?!(?P=mark))[.,]00?)?"
)


def read_number(row: Row, field: str, advice: str) -> float:
    """Return the number in a cell, or raise an error that names the row and ends with `advice`.

    "1,234" is refused, because it may be a fraction or over a thousand.
    """
    text = row.text(field)
    if _FRACTION_OR_THOUSANDS.fullmatch(text.translate(_TO_ASCII)):
        raise row.fault(
            f"its {field} {text!r} could be a fraction or thousands; use a point, or no mark"
        )
    if (number := parse_number(text)) is None:
        raise row.fault(f"its {field} is {text[:60]!r}, and not a number; {advice}")
    return number


def parse_number(text: str) -> float | None:
    """Return the finite number that the text spells, or None. A comma is a decimal mark.

    >>> parse_number("-0,5"), parse_number("1e3"), parse_number("high")
    (-0.5, 1000.0, None)
    """
    text = text.translate(_TO_ASCII)
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text.replace(",", "."))
    return number if math.isfinite(number) else None


def whole_number(text: str) -> int | None:
    """Return the integer that the text spells exactly, or None.

    >>> whole_number("2,00"), whole_number("2E+00"), whole_number("2.5")
    (2, 2, None)
    """
    text = text.translate(_TO_ASCII)
    if match := re.fullmatch(r"(-?[0-9]{1,15})(?:[.,]00?)?", text):
        return int(match[1])
    if re.fullmatch(r"[0-9](\.[0-9]{1,18})?[eE]\+?[01]?[0-9]", text):
        number = Decimal(text)
        # 4.13E+06 has lost its last digits; R writes a round number exactly, as 1e+05.
        is_exact = int(number.as_tuple().exponent) <= 0 or text[1] == "e"
        if is_exact and number == int(number):
            return int(number)
    return None


def parse_count(text: str) -> int | None:
    """Return a count, whose digits may be grouped, or None.

    A count is whole, so "1.234" and "1,234" can only be 1234.
    """
    grouped = _GROUPED.fullmatch(text.translate(_TO_ASCII))
    return int(re.sub("[^0-9]", "", grouped["whole"])) if grouped else whole_number(text)
