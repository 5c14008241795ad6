"""Find the names that follow a phrase such as "Name:", "My name is" or "Yours sincerely"."""

import re
from collections.abc import Iterator

from namesake.templates.documents import layout
from namesake.templates.documents.lone_words import CLOSING
from namesake.templates.documents.runs import Run, name_after

OWNER = (
    "applicant|candidate|user|customer|client|patient|student|member|employee|tenant|borrower"
    "|consultant|nominee|guest|caller|subscriber|learner|(?:account|card|policy)[ _]?holder"
)
_COLON = (
    r"(?: ?\([\w ,.]{1,30}\))?[*_\" ]*(?:[:=\uff1a|\t\n]|  |\.{3,}:?"
    r"|(?:(?<=name)|(?<=names)) (?=(?-i:[^\W\da-z])))[\s*_|\"]*"
)
_CELL = r"(?:^|(?<=[|,;:{.\t])|(?<=  ))[^\w\n]{0,12}?_{0,2}"
_WHOLE_NAME = (
    rf"(?:(?:full|legal|my|(?:{OWNER})(?:'s)?)[ _]?)*name(?: of (?:the )?(?:{OWNER}|staff))?"
    "|applicant|candidate|patient"
    "|nombre(?: completo| y apellidos)?|nom(?: complet| et prénom)?|nome(?: completo)?|naam|имя|фио"
    "|姓名|氏名|名前|이름|성명|الاسم|नाम"
)
_LABEL = re.compile(rf"(?im){_CELL}(?:{_WHOLE_NAME}){_COLON}")
_FIRST_LABEL = re.compile(
    rf"(?im)(?:{_CELL}|(?<=\w) (?=first name:))"
    rf"(?:(?:first|given|fore)[ _]?names?(?:\(s\))?|full names|vorname|prénom|nombres?){_COLON}"
)
_LAST_LABEL = re.compile(
    rf"(?im)(?:{_CELL}| )(?:(?:last|family|sur)[ _]?name|nachname|nom|apellidos?|sobrenome){_COLON}"
)
_TITLE = re.compile(
    r"(?im)^[^\w\n]*(?:r[ée]sum[ée]|cv|curriculum vit(?:ae|æ)|lebenslauf|curr[ií]culo"
    r"|curr[ií]culum(?: vitae)?|page \d+(?: of \d+)?)"
    r"(?: of| for| de| von)?[*_ ]*(?:[:>]\s*#*|[|\u2013\u2014-])?[*_ ]*"
)
_THEN_TITLE = re.compile(
    r"(?i)(?:'s|\u2019s)?(?:[^\w\n]{1,5}(?:r[ée]sum[ée]|cv|curriculum)\b|[^\n]{1,60}\bpage \d)"
)
_AT_THE_HEAD = re.compile(
    rf"(?im)^[^\w\n]*(?:(?:prepared|submitted) by:?|(?:from|who|author|{OWNER}):)[*_ ]+"
    r"|\b(?:your|full) name[.?]\s+"
)
GREETING = re.compile(r"(?i)\bdear\s")
MIDDLE_NAME = re.compile(rf"(?im)\bmiddle[ _]?(?:names?|initial)(?:\(s\))?{_COLON}")
NICKNAME = re.compile(
    rf"(?i)(?:(?:preferred[ _]?name|nickname|known as){_COLON}"
    r"|\b(?:calls? me|go(?:es)? by|(?:know me|known(?: (?:to|around|at|by)(?: \w+){1,3})?"
    r"|on air|writ(?:es|ing)|perform(?:s|ing)) as"
    r"|(?:legal|full) name(?:[\w ]{0,25}(?::| is))?) )[\"“]?"
)
_HELLO = re.compile(r"(?i)\A\W*(?:hi|hello|hey)\b[^.?\n]{0,12} i(?: am|['\u2019]m) ")
_RECOMMENDATION = re.compile(
    r"(?i)(?:\b(?:(?:I|we)\b[^.]{0,60}?\b|to (?:\w+ly )?)(?:recommend|endorse)"
    r"|\b(?:letter(?: of \w+)?|recommendation|reference) (?:for|on behalf of))\s"
)
_IS_RECOMMENDATION = re.compile(
    r"(?i)letter of (?:recommendation|reference)|\bto (?:\w+ly )?(?:recommend|endorse)\b"
    r"|\b(?:reference|recommendation)(?: letter)? (?:for|on behalf of) (?-i:[A-Z])"
)
SIGNATURE = re.compile(
    rf"(?im)(?:^|[.!] )[*_ ]*{CLOSING}(?:[,.:!*_]+\s+| *\n\s*)(?:/s/)?[*_/ -]*|/s/ "
)


def after(phrase: re.Pattern[str], text: str) -> list[Run]:
    return list(filter(None, (name_after(text, match.end()) for match in phrase.finditer(text))))


def recommended(text: str) -> list[Run]:
    """Return the names that a letter of recommendation is for, and none for any other text."""
    return after(_RECOMMENDATION, text) if _IS_RECOMMENDATION.search(text[:600]) else []


def introduced_at_the_top(text: str) -> list[Run]:
    """Return the name in such a first line as "Hi, I'm Kiki!"."""
    return [run for run in after(_HELLO, text) if text.startswith(("!", ".", "\n"), run.end)]


def signed(text: str) -> list[Run]:
    return list(filter(_stands_alone, after(SIGNATURE, text)))


def in_titles(text: str, runs: list[Run]) -> list[Run]:
    """Return the names in such lines as "Resume of Ann Lee" and "Ann Lee, page 2"."""
    leading = (run for run in runs if not run.lead and _THEN_TITLE.match(text, run.end))
    return [run for run in (*after(_TITLE, text), *leading) if run.is_plausible]


def at_the_head(text: str) -> list[Run]:
    """Return the names in such opening lines as "From: Ann Lee" and "Student: Ann Lee"."""
    found = after(_AT_THE_HEAD, "\n".join(text.split("\n")[:6]))
    own = (run for run in found if not layout.is_about_others(text, run.start))
    return [run for run in own if run.is_plausible]


def labelled(text: str, needs_owner: bool = False) -> Iterator[Run]:
    """Yield the first name that a form gives, in one field or in two."""
    labels = (_FIRST_LABEL, _LAST_LABEL, _LABEL)
    first, last, whole = (_first_after(label, text, needs_owner) for label in labels)
    if first and not last and whole and not whole.is_whole:  # as in Name and Vorname
        last = whole
    if first and last and first.start != last.start:
        yield last._replace(written=f"{last.written}, {first.written}")
    elif found := whole or first:
        yield found


def _first_after(label: re.Pattern[str], text: str, needs_owner: bool) -> Run | None:
    for match in label.finditer(text):
        # "Name:" in a system prompt may be the assistant's, and "Customer:" opens any turn.
        has_owner = bool(re.search(OWNER, match[0], re.IGNORECASE))
        says_name = not has_owner or "name" in match[0].lower()
        if (needs_owner and not has_owner) or layout.is_about_others(text, match.start()):
            continue
        run = name_after(text, match.end())
        is_plain_label = re.search(r"(?:\w |\n)\Z", match[0])  # with no colon or the like
        if run and ((says_name and not is_plain_label) or _stands_alone(run)):
            return run if says_name or run.is_whole else None
    return None


def _stands_alone(run: Run) -> bool:
    ends_line = re.match(r"[*_/. ]*(?:,|\n|\Z)", run.text[run.end :])
    return bool(ends_line) and run.may_be_name and (run.is_plausible or not run.is_whole)
