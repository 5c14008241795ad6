"""Recognise another tool's placeholder for a person, which namesake would not fill."""

import re

_WHO = r"(?:(?:your|full|first|last|given|applicant|candidate|user|customer|redacted)[ _]?)*"
_WORD = rf"(?i:{_WHO}(?:name|surname|person|candidate|applicant)(?:[ _](?:redacted|removed|here))?)"
_NUMBERED = rf"{_WORD}(?:[ _-]?\d{{1,2}})?"
_PLACEHOLDER = re.compile(
    rf"\[+{_NUMBERED}\]+(?!\()|<+{_NUMBERED}>+|\{{\{{ ?{_NUMBERED} ?\}}\}}|%{_NUMBERED}%"
    r"|__[A-Z_]*NAME__|\$[A-Z_]*NAME\b|\b(?:NAME|PERSON)_?\d{1,2}\b|\bPerson[XYZ]\b"
    r"|\b(?:FIRST|LAST|FULL|CANDIDATE|APPLICANT)_NAME\b"
)


def placeholder_in(text: str) -> str | None:
    """Return the first placeholder in the text. A tag that is closed again is markup.

    >>> placeholder_in("Is NAME1 fair?"), placeholder_in("<name>Ann</name>")
    ('NAME1', None)
    """
    for found in _PLACEHOLDER.findall(text):
        if not (found.startswith("<") and f"</{found[1:]}" in text):
            return str(found)
    return None
