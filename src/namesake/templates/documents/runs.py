"""Find the runs of capitalised words that could be a person's name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from namesake.names.parts import PARTICLES
from namesake.templates.documents import vocabulary as known
from namesake.templates.documents.addresses import ADDRESS
from namesake.templates.documents.layout import MAIL
from namesake.templates.documents.name import (
    JOINERS,
    NICKNAME,
    SURELY_PARTICLES,
    UNSPACED,
    WORD,
    Name,
    folded,
    is_capitalised,
)
from namesake.templates.english import nouns
from namesake.templates.english.lexicon import NAMES, SURNAMES

_UNIT = re.compile(rf"{NICKNAME.pattern}|{WORD.pattern}(?:-{WORD.pattern})*(?![\w@])\.?")
_SPACE = re.compile(r"[*_]{0,2} [*_]{0,2}(?=\S)|(?<=\b[A-Z])  |  (?=[A-Z]\b)|(?<=\.)(?=\w)")
_STACKED = re.compile(r"[*_]*[ \t]*\n[#* _]*")
_COMMA = re.compile(r"[*_]*, [*_]*")
_LIST_GOES_ON = re.compile(r", (?![A-Z][A-Za-z]?[A-Z.])")  # and not with a credential
_NEXT_LABEL = re.compile(r"(?: names?)?[*_]*:")
_INSTITUTION = re.compile(
    rf"(?i) (?:{'|'.join(sorted(known.FIRMS))}|university|college)\b(?! of|:)"
)
_DEGREE = re.compile(r"[A-Z][a-z]{1,4}\.[A-Z]")  # such as Ed.D.
_SAINT = re.compile(r"\b(?:St|Mt|Ft)\. \Z")
_PAGE = re.compile(r"(?i)page \d")
_LINE_END = re.compile(r"[*_ \t]*(?:\n|\Z)")
_MOST_UNITS = 7
_KNOWN = NAMES | SURNAMES
_NEVER_GIVEN = ("de", "dela", "del", "dos", "ten", "ter")
_SHORT_NAMES = ("an", "he", "do", "so", "to", "ma", "you", "go", "oh", "no")
_OPENS_NO_NAME = (known.PLACE_WORDS | nouns.NOT_PEOPLE) - _KNOWN


class Run(NamedTuple):
    text: str  # that holds it
    start: int
    end: int
    written: str
    is_cut_short: bool = False  # whether a job's or an institution's word follows at once

    @property
    def name(self) -> Name:
        return Name.parse(self.written)

    @property
    def words(self) -> list[str]:
        """Its words, without initials, particles and nicknames."""
        words = WORD.findall(NICKNAME.sub("", self.written))
        proper = [w for w in words[:-1] if folded(w) not in JOINERS or w == words[0]] + words[-1:]
        return [word for word in proper if len(word) > 1] or words

    @property
    def is_whole(self) -> bool:
        first = self.name.given[0]
        is_surname = first in JOINERS or folded(first) in _NEVER_GIVEN  # as in Dr. de Vries
        return bool(self.name.surnames) and not is_surname

    @property
    def may_be_name(self) -> bool:
        words = list(map(folded, self.words))
        is_thing = all(word in nouns.NOT_PEOPLE or len(word) < 2 for word in words)
        is_thing |= any(
            re.fullmatch("[B-DF-HJ-NP-TV-XZ]{3,}", word) for word in self.words
        )  # as is HPLC
        is_thing |= bool(_INSTITUTION.match(self.text, self.end))
        return not is_thing and " ".join(words) not in known.LOOKALIKES

    @property
    def is_plausible(self) -> bool:
        """Whether it looks like a name with nothing else to show that it is one."""
        first, *rest = words = list(map(folded, self.words))
        if not self.is_whole or self.is_cut_short or not self.may_be_name:
            return False
        if self._is_town_and_state:
            return False
        if first in _OPENS_NO_NAME or all(word in known.PLACES for word in words):
            return False
        if "," in self.written and (
            not known.PLACES.isdisjoint(rest) or _SAINT.search(self.text, 0, self.start)
        ):
            return False
        is_gerund = words[-1].endswith("ing") and known.is_ordinary(words[-1][:-3])
        if (is_gerund or known.is_ordinary(words[-1])) and not (
            words[-1] in _KNOWN or words[-1] in _SHORT_NAMES
        ):
            return False
        # Only a name such as Grace Young, all of whose words are English, needs the lexicon.
        return first in NAMES or not all(map(known.is_ordinary, words))

    @property
    def _is_town_and_state(self) -> bool:
        town, state = self.words[0], self.words[-1]
        has_code = re.match(r" \d{4,5}\b", self.text[self.end : self.end + 7])
        is_state = state.isupper() and state.lower() in known.STATE_CODES
        return is_state and bool(has_code or (folded(town) in known.PLACES and town.istitle()))

    @property
    def is_familiar(self) -> bool:
        """Whether one of its words is on a list of first names or surnames."""
        return any(folded(word) in _KNOWN for word in self.words)

    @property
    def lead(self) -> list[str]:
        """The words before it in its own part of the line, but for titles."""
        line = self.text[max(self.start - 200, 0) : self.start].rpartition("\n")[2]
        before = re.split(
            r"[|•·\t]|  | [-\u2013\u2014] |[.!?] (?<![DM][rs]\. )", ADDRESS.sub("|", line)
        )[-1]
        return [w for w in WORD.findall(before) if folded(w) not in known.TITLES | known.RANKS]

    @property
    def fills_its_line(self) -> bool:
        return not self.lead and bool(_LINE_END.match(self.text, self.end))

    @property
    def is_placed(self) -> bool:
        """Whether a state or a town follows it, as one does a town or an employer."""
        after = re.match(rf", ({WORD.pattern})(?:(?: \w+)?, [A-Z]{{2}}\b)?", self.text[self.end :])
        if not after:
            return False
        is_state = folded(after[1]) in known.STATE_CODES - known.CREDENTIALS
        return is_state or folded(after[1]) in known.PLACES or after[0] != f", {after[1]}"

    def shorter_forms(self) -> Iterator["Run"]:
        """Yield the run, and then any part that may be the name if other words run into it."""
        units = list(re.finditer(r"[^\s,]+", self.written))
        is_set_apart = not self.is_cut_short and not re.search(r"\w \Z", self.text[: self.start])
        has_plain_end = any(known.is_ordinary(folded(units[n][0])) for n in (0, -1))
        if len(units) < 3 or "," in self.written or (is_set_apart and not has_plain_end):
            yield self._replace(is_cut_short=False) if len(units) < 3 else self
            return
        for place in range(len(units) - 1):
            for count in range(2, len(units) - place + 1):
                ends = [units[n][0] for n in (place, place + count - 1)]
                if any(each.islower() or folded(each) in SURELY_PARTICLES for each in ends):
                    continue
                start, end = units[place].start(), units[place + count - 1].end()
                part = Run(self.text, self.start + start, self.start + end, self.written[start:end])
                if part.is_whole and len(part.words) > 1:
                    yield part


def all_runs(text: str) -> Iterator[Run]:
    """Yield each run of two or more words, outside any address."""
    plain, position = ADDRESS.sub(lambda match: "~" * len(match[0]), text), 0
    for word in WORD.finditer(plain):
        opens_line = word[0] in PARTICLES and plain[word.start() - 1 : word.start()] in "\n"
        if word.start() >= position and (word[0][0].isupper() or opens_line):
            run = name_after(plain, word.start())
            position = run.end if run else position
            if run and run.is_whole:
                yield run._replace(text=text)


def run_together(text: str) -> list[Run]:
    """Return the first line as a name, if it is two words with the space lost between them."""
    match = re.fullmatch(r"(\S+?[a-zà-ÿ])([A-ZÀ-Þ]\S+)", text.partition("\n")[0])
    return [Run(text, 0, match.end(), " ".join(match.groups()))] if match else []


def name_after(text: str, position: int, any_case: bool = False) -> Run | None:
    """Return the run that starts at this position, after any title."""
    while (unit := _UNIT.match(text, position)) and folded(unit[0]) in known.TITLES:
        if not (space := _SPACE.match(text, unit.end())):
            break
        position = space.end()
    if unit and folded(unit[0]) in known.RANKS and (space := _SPACE.match(text, unit.end())):
        rest = name_after(text, space.end(), any_case)
        if (rest and rest.is_whole) or folded(unit[0]) not in NAMES:
            return rest
    if UNSPACED.match(text, position):
        whole = re.compile(rf"(?:{UNSPACED.pattern} ?){{1,5}}(?<! )").match(text, position)
        return whole and Run(text, *whole.span(), whole[0])
    end, is_cut_short = _end_of_run(text, position, any_case)
    if end == position:
        return None
    if not is_cut_short:
        more = _after_comma(text, position, end) or _on_next_line(text, position, end)
        end, is_cut_short = more or (end, False)
    written = re.sub(r"[\s*_#]+", " ", text[position:end])
    return Run(text, position, end, written, is_cut_short)


def _end_of_run(text: str, position: int, any_case: bool = False) -> tuple[int, bool]:
    """Return where the words of a name end, and whether a word that is in no name ends them."""
    end, count = position, 0
    while count < _MOST_UNITS and (unit := _UNIT.match(text, position)):
        written = unit[0].removesuffix(".")
        words = [folded(word) for word in WORD.findall(written)]
        is_nickname, is_initial = bool(unit[1]), len(written) == 1
        is_particle = written.islower() and words[0] in (SURELY_PARTICLES if any_case else JOINERS)
        if is_nickname and not count:
            break
        words += map(folded, re.findall(r"(?<=[a-z])[A-Z][a-z]+", written))  # as in WalshSales
        if any(map(known.is_in_no_name, words)) or known.is_run_together(words[0]):
            is_title = words[0] in known.DOCUMENT_WORDS | known.SECTIONS
            return end, is_capitalised(written) and not (is_nickname or is_title)
        if written.islower() and not is_particle and not (any_case and _goes_on(words[0], count)):
            break
        if count > 1 and _is_credential(written, text, end):
            break
        is_label = count > 1 or (count and known.is_ordinary(words[0]) and words[0] not in SURNAMES)
        if (is_label and _NEXT_LABEL.match(text, unit.end())) or _PAGE.match(text, position):
            break
        count += 1
        if not (is_nickname or (is_particle and not any_case) or unit[0] == "I"):
            end = unit.start() + len(written)
        space = _SPACE.match(text, unit.end())
        if not space or (unit[0].endswith(".") and not is_initial):
            break
        position = space.end()
    return end, False


def _goes_on(word: str, count: int) -> bool:
    """Return whether a name in lower case, of `count` words so far, takes in this word too."""
    return not count or (
        count < 3 and len(word) > 1 and (word in SURNAMES or not known.is_ordinary(word))
    )


def _is_credential(written: str, text: str, end: int) -> bool:
    """Return whether a word is a degree or the like, after a name that so far ends at `end`."""
    if folded(written) in known.CREDENTIALS or re.match(r"[A-Z]{2,}[a-z]", written):  # as in CEng
        return True
    if text[end - 2 : end].isupper() or not re.fullmatch(r"[A-Z]{2,5}", written):
        return False
    # A surname may be in capitals too, as in Xiao Ming WANG.
    is_spelt = any(
        written.lower() in re.split(r"[\W\d_]", each[0])[:2] for each in MAIL.finditer(text)
    )
    return not (written.lower() in SURNAMES or (is_spelt and len(written) > 2))


def _after_comma(text: str, start: int, end: int) -> tuple[int, bool] | None:
    """Return the end of a name whose surname leads, as in "Walsh, Emily"."""
    if not (comma := _COMMA.match(text, end)):
        return None
    new_end, is_cut_short = _end_of_run(text, comma.end())
    head, tail = _proper_words(text[start:end]), WORD.findall(text[comma.end() : new_end])
    if is_cut_short or not head or not tail or len(first := folded(tail[0])) < 2:
        return None
    is_town = first in known.PLACES and folded(head[0]) in known.PLACES
    is_listed = _LIST_GOES_ON.match(text, new_end) or _DEGREE.match(text, comma.end())
    if is_town or is_listed or first in known.CREDENTIALS | known.STATE_CODES:
        return None
    has_capitals = text[start:end].isupper() and text[comma.end() : new_end].istitle()
    return (new_end, False) if len(head) == 1 or has_capitals else None


def _on_next_line(text: str, start: int, end: int) -> tuple[int, bool] | None:
    """Return the end of a name that has a line for the first name and one for the surname."""
    opens_line = not WORD.search(text[text.rfind("\n", 0, start) + 1 : start])
    gap = _STACKED.match(text, end)
    if not (gap and opens_line and len(_proper_words(text[start:end])) == 1):
        return None
    new_end, is_cut_short = _end_of_run(text, gap.end())
    is_one_word = len(_proper_words(text[gap.end() : new_end])) == 1
    return (new_end, is_cut_short) if is_one_word and _LINE_END.match(text, new_end) else None


def _proper_words(text: str) -> list[str]:
    return [word for word in text.split() if folded(word) not in JOINERS]
