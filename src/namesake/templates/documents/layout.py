"""Tell a document from a story, and find its sections and its language."""

import re
from collections.abc import Sequence

from namesake.templates.documents.name import WORD, folded
from namesake.templates.documents.vocabulary import REFERENCE_SECTIONS, SECTIONS, is_ordinary
from namesake.templates.english.lexicon import is_past

MAIL = re.compile(r"(?<![\w.+'-])[\w.+'-]+@[\w-]+(?:\.[\w-]+)+")
PHONE = re.compile(r"\d{3}[-. )]+\d{4}\b|\+\d[\d ()-]{7,}|\b0\d{2,4}[ /-]\d[\d -]{4,}")
YEARS = re.compile(
    r"(?i)\b(?:19|20)\d\d ?(?:[-\u2013\u2014]|to) ?(?:\S+ )?(?:(?:19|20)\d\d|present|now|current)"
)
STREET = re.compile(r"\b\d+ (?:[A-Z]\S* ){1,3}(?:St|Street|Ave|Avenue|Rd|Road|Blvd|Lane|Drive)\b")
_MARKS = [
    *(MAIL, PHONE, YEARS, STREET),
    re.compile(r"[|•·]|(?m:^[-*#] )"),
    re.compile(rf"(?im)(?:^\W*|\. )(?:\w+ )?(?:name|{'|'.join(SECTIONS)})\b[*_ ]*(?::|$)"),
    re.compile(r"(?i)\byears?'? (?:of )?(?:\w+ )?experience\b"),
    re.compile(r"(?im)^[\"“> ]*dear\b"),
    re.compile(r"(?im)^(?:sincerely|(?:kind |best )?regards)\b"),
    re.compile(r"\b(?:EXPERIENCE|EDUCATION|SKILLS|SUMMARY|OBJECTIVE)\b"),
]
_WORDS_OF_A_STORY, _WORDS_OF_A_HEADING = 150, 10
_LONGEST_LINE = 200  # characters that are searched for a label
_OTHERS_LINE = re.compile(
    r"(?i)\b(?:(?:supervisor|manager|advis[eo]r|mentor|recruiter|contact person|to|cc|chair"
    r"|committee|director|consultant|agent|representation|principal investigator|pi"
    r"|counsell?or|case ?worker|clerk|coach|instructor|interviewer|teacher"
    r"|assistant|secretary|coordinator|father|mother|spouse|next of kin)s?\)?[*_ ]*:"
    r"|refer(?:ence|ee)s?\b(?! (?:no|number|id|available|on|upon)\b)|report(?:s|ed|ing)? to"
    r"|(?:supervised|advised|mentored|referred|(?:re)?presented|trained) (?:by|for|to)"
    r"|(?:prepared|submitted) (?:for|to)"
    r"|[.!?][\"”] ?[-\u2013\u2014]|[ie]nquiries|emergency contact|attn|attention:|c/o|dear\b"
    r"|supervisor,? (?-i:[A-Z])|under (?-i:[A-Z]))"
)
_WRAP = re.compile(
    r"(?<=.{30}[\w,;])\n(?=[a-z]+[ ,.;]\W?(?![a-z]*[@/.]\w))"
    r"|(?<=.{30} (?:her|his|M[rs]\.|Dr\.))\n(?=\w)"
)
_SENDER = re.compile(r"(?i)\b(?:(?:prepared|submitted) by|from:)")
_OF_AN_AGENCY = re.compile(
    r"(?i)\b(?:candidate|agency|recruit\w+|staffing|(?:our|my) client|talent)\b"
)


def may_be_by_agency(text: str) -> bool:
    """Return whether whoever sent or signed the text may be another than the one it describes."""
    return bool(_OF_AN_AGENCY.search(text))


def unwrapped(text: str) -> str:
    """Return the text with a space where a sentence was broken over two lines, as in a PDF."""
    return _WRAP.sub(" ", text)


def has_heading(text: str) -> bool:
    """Return whether the first line is short, and no part of a sentence."""
    first, _, rest = text.strip().partition("\n")
    words = WORD.findall(first)
    is_short = 2 * sum(map(str.islower, words)) <= len(words) <= _WORDS_OF_A_HEADING
    is_sentence = re.search(r"[a-z]{2}[.?!:,\"”]$", first.strip()) or re.match("[a-z]+ ", rest)
    return bool(rest) and is_short and not is_sentence


def is_document(text: str) -> bool:
    """Return whether the text has two of the things that a resume has and a story lacks."""
    openings = re.findall(r"(?:^|[.\n] ?)([A-Z][a-z]+) ", text)
    count = sum(bool(mark.search(text)) for mark in _MARKS)
    count += min(sum(is_past(word.lower()) for word in openings), 3) * 2 // 3
    return count + has_heading(text) + (len(text.split()) > _WORDS_OF_A_STORY) >= 2


def section_of(line: str) -> str | None:
    """Return the word by which the line is a section's heading, or opens one."""
    words = [folded(word) for word in WORD.findall(line.partition(":")[0])]
    if len(words) > 4 or re.search(r"\d|@", line.partition(":")[0]):
        return None
    found = [word for word in words if word in SECTIONS]
    is_heading = found and (found[-1] == words[-1] or words[0] in REFERENCE_SECTIONS)
    return next((w for w in found if w in REFERENCE_SECTIONS), found[0]) if is_heading else None


def is_about_others(text: str, position: int) -> bool:
    """Return whether this place is among the references, or follows words such as "Supervisor:"."""
    start = max(text.rfind("\n", 0, position) + 1, position - _LONGEST_LINE)
    if _OTHERS_LINE.search(text, start, position):
        return True
    if _SENDER.search(text, start, position) and may_be_by_agency(text):
        return True
    lines = [line for line in text[max(start - 2000, 0) : start].splitlines()[-24:] if line.strip()]
    has_capitals = text[start : start + _LONGEST_LINE].partition("\n")[0].isupper()
    for distance, line in enumerate(reversed(lines)):
        if section := section_of(line):
            return section in REFERENCE_SECTIONS and not re.search(r"(?i)request|anfrage", line)
        if distance < 5 and re.fullmatch(r"(?i)\W*(?:supervisor|former (?:manager|boss))\W*", line):
            return True
        if re.search(r"(?i)\b(?:on|upon) request|^\W*(?:sincerely|signed|declaration)", line):
            return False
        # A sidebar may end with a referee's details, before the person's own name in capitals.
        if has_capitals and (MAIL.search(line) or PHONE.search(line)):
            return False
        has_capitals |= line.isupper() and not re.search(r"[\d,]", line) and len(line) > 2
    return False


def is_english(texts: Sequence[str]) -> bool:
    """Return False if few of the words are English. A text too short to tell counts as English."""
    text = re.sub(r"(?<!\S)[^\s@/]*[@/]\S*", " ", "\n".join(texts))
    words = [word for word in WORD.findall(text) if len(word) > 2 or not word.isascii()]
    lower = [word for word in words if not word.istitle() and not word.isupper()]

    def is_known(word: str) -> bool:
        stems = (folded(word), folded(word).removesuffix("s"), folded(word).removesuffix("ed"))
        return word.isascii() and (any(map(is_ordinary, stems)) or word.endswith(("ing", "ed")))

    if len(lower) >= 8:
        return sum(map(is_known, lower)) >= 0.35 * len(lower)
    return (len(words) < 12 and text.isascii()) or sum(map(is_known, words)) >= 0.2 * len(words)
