"""Read a number at the start of a text, with its scale, suffix and separators."""

import math
import re
from typing import NamedTuple

_NUMBER = re.compile(
    r"""
    (?:(?:about|around|approximately|an?)\ )?
    (?P<sign>[-+]?)(?P<before>[$€£]\ ?)?
    (?P<digits>(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:e[-+]?\d+)?|\.\d+)
    (?:\ ?(?P<suffix>k|thousand|m|million|bn|billion)\b)?
    (?P<after>\ ?(?:[$€£]|(?:usd|eur|gbp|dollars|euros|pounds)\b))?
    (?:(?P<percent>\ ?%)|(?:\ ?/\ ?|\ \(?out\ of\ )(?P<scale>\d+)\)?)?
    (?:\ (?:points?|stars?|(?:a|per)\ (?:year|month)))?
    # Whatever follows must be another clause, and not more of the number or the end of a range.
    (?=\ *(?:\n|\Z|\((?!\s*(?:/|of\b))|[.!;](?!\d)|[,\-\u2013\u2014](?!\s*[$€£]?\d)\ ))
    """,
    re.VERBOSE,
)
_SIZES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


class Number(NamedTuple):
    value: float
    scale: float | None = None  # the 10 of 8/10, or 100 for a percentage


def number_at_start(text: str) -> Number | None:
    """Return the number that makes up the first clause of a lower-case text, if one does.

    >>> number_at_start("8/10. a good fit"), number_at_start("$1.4m"), number_at_start("8 years")
    (Number(value=8.0, scale=10.0), Number(value=1400000.0, scale=None), None)
    """
    if not (match := _NUMBER.match(text)):
        return None
    digits, suffix, is_money = match["digits"], match["suffix"], match["before"] or match["after"]
    is_round = is_money or digits.endswith("00")
    if _MAYBE_THOUSANDS.fullmatch(digits) and is_round and not suffix:  # as in 72.000 €
        return None
    if suffix == "m" and not is_money:  # which may be metres or months
        return None
    value = float(match["sign"] + digits.replace(",", "")) * _SIZES.get(suffix, 1)
    scale = float(match["scale"]) if match["scale"] else None
    if not math.isfinite(value) or (scale is not None and value > scale):
        return None
    return Number(value, 100.0 if match["percent"] else scale)
