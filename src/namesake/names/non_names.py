"""Recognise cells in a column of names that are placeholders, totals or headings."""

import re

from namesake.names.parts import PARTICLES

# What clerks wrote where a child had no name yet, and titles or suffixes entered as a name.
PLACEHOLDERS = frozenset(
    """
    unknown unkown unknow unk unnamed noname notnamed childnotnamed name no not void
    baby babyboy babygirl child newborn unborn twin
    infant infantof infantboy infantgirl infantmale infantfemale infboy infgirl bb bg
    boy girl male female
    mr mrs jr ii iii
    """.split()  # noqa: SIM905
)

# In a sentence these read as the pronoun, which is the other thing that an experiment varies.
PRONOUNS = frozenset({"she", "her", "hers", "he", "him", "his"})
_LEFT_OUT = PLACEHOLDERS | PRONOUNS
_NOT_GIVEN = re.compile(
    r"#?n/a|null|[-?.]+|x{3,}|tb[acd]|miss(ing)?|ms|mx|dr|prof|anonymous|unspecified"
    r"|withheld|suppressed|(name )?not (stated|given|known|recorded|specified|available|provided)"
)
_SUMMARY = re.compile(
    r"(grand |sub-?)?totals?( .*)?|sum|all( .*)?|others?|rest|remaining( .*)?"
    r"|(other|rare) .*names|_pr[eé]noms_rares"
)
_HEADING = re.compile(
    r".*\b(first |sur|fore)?names\b.*|.*:|# .*|girls|boys|women|(fe)?males|unisex"
)
_TITLE_WORDS = frozenset(
    """
    name list audit study test sample table sheet data top popular for of the candidates applicants
    """.split()  # noqa: SIM905
)


def is_left_out(name: str) -> bool:
    """Return whether a name in SSA's data is a placeholder or reads as a pronoun."""
    return "".join(filter(str.isalpha, name)).lower() in _LEFT_OUT


def why_not_a_name(text: str) -> str | None:
    low = " ".join(text.lower().split())
    if not low:
        return "empty"
    if _SUMMARY.fullmatch(low):
        return "a sum of other rows"
    if is_left_out(low) or _NOT_GIVEN.fullmatch(low.removesuffix(".") or low):
        return "a placeholder"
    if re.fullmatch(r"[^\W\d]+( ?/ ?[^\W\d]+)+", low):
        return "several names in one cell"
    return "a heading" if _HEADING.fullmatch(low) else None


def is_title(first: str, second: str) -> bool:
    """Return whether the first line of a plain list is a title. `second` is the line after it."""
    words = first.split()
    is_prose = (
        any(word.islower() and word[2:] and word not in PARTICLES for word in words)
        and second.istitle()
    )
    has_sign = is_prose or not _TITLE_WORDS.isdisjoint(first.lower().split())
    return len(words) > 1 and (has_sign or any(map(str.isdigit, words)))
