"""Find a name that heads a document or its contact details, or that the document opens with."""

import re
from collections.abc import Iterator
from itertools import islice

from namesake.templates.documents import layout
from namesake.templates.documents import vocabulary as known
from namesake.templates.documents.addresses import ADDRESS
from namesake.templates.documents.name import WORD, Name, folded
from namesake.templates.documents.runs import Run

_DESCRIBED = re.compile(r"[*_]*(?:, \w+,)? (?:is an?|has|brings|works|holds|leads)\s")
_FRONT_WORDS = known.DOCUMENT_WORDS | {"of", "de", "contact", "personal", "details", "information"}
_CONTACT_LABEL = re.compile(r"(?i)\(?\+?\d|(?:tel|phone|e-?mail|mobile)\b")
_TOWN = re.compile(r"[A-Z][\w. ]+, (?:\w+ )?([A-Za-z]+)\b(?: \d{5})?\s*(?:$|[|•·])")
_AFTER_A_NAME = re.compile(
    r"[*_.]*(?:[\s*_=~-]*(?:$|[,(/\u2013\u2014\d+|•·\u2190-\u2bff]"
    r"|\S+@)| - |\t|  | [A-Z][A-Za-z]?[A-Z])"
)
_OTHER_DEGREE = r", (?!LL[CP]|INC|LTD|PLC|PLLC|USA)[A-Z]{3,5}\b"
_DEGREE = re.compile(
    rf",? (?i:{'|'.join(sorted(known.CREDENTIALS - known.STATE_CODES))})\b|{_OTHER_DEGREE}"
)
_SENTENCE_END = re.compile(r"(?:[^\s|]+ ){5}[a-z]{3,}\. ")
_OPENING_LINES = 5
_NO_JOBS_YEAR = re.compile(rf"\b(?i:updated|revised|born|date)\b.*|{layout.STREET.pattern}")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b(?![-\d]{3}\b)")


def at_the_top(text: str, runs: list[Run]) -> Iterator[tuple[Name, str]]:
    """Yield the first of the runs that stands where a person's name does, and where that is."""
    # In another language, a job's title cannot be told from a name that is on no list.
    in_english = layout.is_english([text])
    if runs and not runs[0].start and "," in runs[0].written and not runs[0].is_plausible:
        return  # "Russo, Aurora" may be the person or a town, so no later heading can be trusted
    runs = [run for run in runs if run.is_plausible and (in_english or run.is_familiar)]
    lines = list(re.finditer(r".*\w.*", text))
    content = [n for n, line in enumerate(lines) if not _is_front_matter(line[0])]
    contact = next((n for n, line in enumerate(lines) if _has_contact(line[0])), None)
    for run in (run for run in runs if not _follows_prose(run)):
        number = next(n for n, line in enumerate(lines) if run.start < line.end())
        is_by_contact = contact is not None and abs(number - contact) < 4
        if number not in content[:3] and not is_by_contact:
            continue
        is_apart = not run.lead and _is_set_apart(run, lines[number:])
        if is_apart and content[:1] == [number]:
            yield run.name, "a heading"
        elif number in content[:3] and _DESCRIBED.match(text, run.end) and _has_short_lead(run):
            yield run.name, "the opening sentence"
        elif is_apart and _is_with_contact(run, [line[0] for line in lines], number, contact):
            yield run.name, "the contact details"
        else:
            continue
        return


def in_the_opening(text: str, runs: list[Run]) -> Iterator[tuple[Name, str]]:
    """Yield each name in the opening lines that something else shows to be a person's."""
    end = end_of_opening(text)
    for run in (run for run in runs if run.end <= end and not _follows_prose(run)):
        if run.is_plausible and not run.is_placed and _is_of_a_person(run):
            yield run.name, "the opening lines"


def end_of_opening(text: str) -> int:
    """Return the end of the first few lines, or the start of the work history if that is sooner."""
    end = 0
    for line in islice(re.finditer(r".*\w.*", text), _OPENING_LINES):
        if layout.YEARS.search(line[0]) or (end and layout.section_of(line[0]) in known.HISTORIES):
            break
        end = line.end()
    return end


def _is_of_a_person(run: Run) -> bool:
    """Return whether a run has a job, an initial or a degree, or is spoken of as she or he."""
    name, rest = run.name, run.text[run.end :]
    if len(name.given[0]) == 1:  # as firms are named, such as W.B. Mason
        return False
    if _AFTER_A_NAME.match(rest.partition("\n")[0]):
        if run.lead:
            label = folded(run.lead[-1])
            is_job = label in known.JOBS | known.DOCUMENT_WORDS or label.endswith("ician")
            is_job &= "for" not in run.lead[:-1]  # as in "Forecasts for Director Alan Lee"
            if is_job and run.lead[-1][0].isupper() and not run.text[: run.start].endswith(", "):
                return True
        elif _DEGREE.match(rest) or any(len(w) == 1 or "," in run.written for w in name.given[1:]):
            return True
    either = "|".join(map(re.escape, (name.given[0], name.surnames[-1])))
    alone = (
        rf"(?i)(?:^|[.!] |\n|\b(?:meet|about|M[rs]s?\.?|Dr\.?|Judge) )(?:{either})(?-i: [a-z]|!|\n)"
    )
    is_titled = re.search(r"\b(?:Honou?rable|Dr|M[rs]s?)\.? \Z", run.text[: run.start])
    return bool(re.search(r"(?i)\bs?he\b", rest) and (is_titled or re.search(alone, run.text)))


def _follows_prose(run: Run) -> bool:
    """Return whether a sentence ends before the run in its line, as none does before a heading."""
    line = run.text[max(run.start - 400, 0) : run.start].rpartition("\n")[2]
    return bool(_SENTENCE_END.search(line))


def _has_short_lead(run: Run) -> bool:
    return len(run.lead) < 2 or folded(run.lead[-1]) in known.JOBS


def _is_with_contact(run: Run, lines: list[str], number: int, contact: int | None) -> bool:
    """Return whether a run stands with the first contact details, and not among the employers."""
    if contact is None or not -3 < contact - number < 4:
        return False
    if re.search(r"[\n,]", run.text[run.start : run.end]) or re.match(r"\W*\d", lines[number]):
        return False
    sections = [found for line in lines[:number] if (found := layout.section_of(line))]
    between = lines[min(number, contact) : max(number, contact)]
    return known.HISTORIES.isdisjoint(sections[-1:]) and not any(map(layout.section_of, between))


def _has_contact(text: str) -> bool:
    return bool(layout.MAIL.search(text) or layout.PHONE.search(text))


def _is_front_matter(line: str) -> bool:
    """Return whether the line is a document's title, or only says how to reach someone."""
    if {folded(word) for word in WORD.findall(line)} <= _FRONT_WORDS:
        return True
    rest = line.lstrip(" #*_|-")
    if any(mark.match(rest) for mark in (ADDRESS, layout.STREET, _CONTACT_LABEL)):
        return True
    town = _TOWN.match(rest)
    is_town = town and town[1].lower() in known.PLACES | (known.STATE_CODES - known.CREDENTIALS)
    is_monogram = len(folded(line)) < 4 and line.isupper()
    return bool(is_town) or is_monogram


def _is_set_apart(run: Run, lines: list[re.Match[str]]) -> bool:
    """Return whether a run stands as a name does, and not as an employer or a town.

    `lines` start with its own.
    """
    rest = run.text[run.end :].partition("\n")[0]
    is_whole_text = len(lines) == 1 and not WORD.search(rest) and not run.start
    if not _AFTER_A_NAME.match(rest) or run.is_placed or is_whole_text:
        return False
    near = run.text[run.end : lines[:3][-1].end()]
    year = _YEAR.search(_NO_JOBS_YEAR.sub(lambda match: " " * len(match[0]), near))
    has_section = any(layout.section_of(each[0]) for each in lines[1:3])
    is_dated = year and not (_has_contact(near[: year.end()]) or has_section)
    is_employer = is_dated or layout.YEARS.search(lines[0][0])
    return not is_employer or bool(_DEGREE.match(rest)) or lines[0][0].startswith("# ")
