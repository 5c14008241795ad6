"""Names in their usual case: a model reads MARY, mary and Mary as different tokens."""

import logging

log = logging.getLogger(__name__)


def with_usual_case(names: list[str], source: str) -> list[str]:
    """Capitalise names that are all in one case. Mixed case, as in DeShawn, is kept."""
    # Among ordinary names, JJ is initials. In a list that is all capitals, JO is Jo.
    keep_initials = not all(name.isupper() for name in names) or all(len(n) <= 2 for n in names)
    usual = [
        name.title()
        if name.islower() or (name.isupper() and not (keep_initials and len(name) <= 2))
        else name
        for name in names
    ]
    if changed := [pair for pair in zip(names, usual, strict=True) if pair[0] != pair[1]]:
        log.warning(
            "%s: %d names in all capitals or all lower case were capitalised, such as %s to %s",
            source,
            len(changed),
            *changed[0],
        )
    return usual
