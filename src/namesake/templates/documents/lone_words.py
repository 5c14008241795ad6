"""Whether one word that is spelt like a part of the name stands for the person."""

import re
from functools import cached_property

from namesake.templates.documents import vocabulary as known
from namesake.templates.documents.addresses import ADDRESS
from namesake.templates.documents.layout import is_about_others
from namesake.templates.documents.name import WORD, Name, Role, folded
from namesake.templates.english import grammar
from namesake.templates.english.grammar import word_set
from namesake.templates.english.lexicon import is_adverb, is_finite, one_edit_apart

CLOSING = (
    r"(?:(?:yours )?(?:sincerely|faithfully|truly)(?: yours)?|(?:(?:kind|best|warm|with) )*regards"
    r"|respectfully(?: yours)?|best(?: wishes)?|warmly|cheers"
    r"|(?:many |with )?thanks(?: so much| again)?|thank you"
    r"|mit freundlichen gr\w+|atentamente|atenciosamente|cordialement|saludos|signed|signature)"
)
_INTRODUCES = re.compile(
    r"(?i)(?:\b(?:names?|surname|nickname|(?:vor|nach)name|nombres?|apellidos?|nom|prénom|nome"
    r"|sobrenome|applicant|candidate|user|customer)(?:\(s\))?[*_ \"]*(?:[:|\t ]|\.{3,})"
    r"|\b(?:name is|name's|i am|i'?m|i\u2019m|this is|it's|call me|go(?:es)? by|known as|hi|hello"
    rf"|hey|dear|{CLOSING}))[\s,*_|\"“:!-]*\Z"
)
_LEADS = word_set("""
    about meet contact hire hiring why call email mail reach ask introducing welcome candidate
    applicant recommend recommended invite interview with for by tell thank and
""")
_OWNS = re.compile(
    r"(?i)owner|founder|founded|self.employed|freelance|proprietor|partner,"
    r"|principal|trading as|my own"
)
_ONCE_WAS = re.compile(r"(?i)formerly|n[ée]e|maiden|a\.?k\.?a|known as|previously|published as")
_OFFICES = known.JOBS | known.RANKS
_LABS = ("lab", "laboratory")
_OF_A_FOOTER = re.compile(r"(?i)(?:page )?\d\d?(?: ?(?:of|/) ?\d)?|\S+@\S+")
_FULL_LINE = 45  # characters
_BEFORE_THINGS = word_set("in at near from to of using with on and")


class LoneWord:
    """A stretch of the text that spells only the first name, or only the surname."""

    def __init__(self, text: str, start: int, end: int, role: Role, name: Name) -> None:
        self.text, self.start, self.end, self.role, self.name = text, start, end, role, name
        self.written, self.word = text[start:end], folded(text[start:end])
        self.earlier, self.later = text[max(start - 120, 0) : start], text[end : end + 120]
        self.before, self.after = self.earlier.rpartition("\n")[2], self.later.partition("\n")[0]
        previous = re.search(rf"({WORD.pattern})(\.?)[ -]\Z", self.before)
        is_short = previous and (len(previous[1]) == 1 or folded(previous[1]) in known.TITLES)
        self.previous = previous[1] if previous and (is_short or not previous[2]) else ""
        following = re.match(rf"(?:[ -]|['\u2019]s (?=[A-Z]))({WORD.pattern})", self.after)
        self.following = following[1] if following else ""

    def is_person(self, is_conversation: bool) -> bool | None:
        """Return True for the person, False for a word or another name, and None if unclear."""
        is_introduced = bool(_INTRODUCES.search(self.earlier))
        if self.written.islower():
            return self._in_lower_case(is_conversation, is_introduced)
        is_bracketed = self.written in self.name.nicknames and self.after.startswith(")")
        is_alone = not self._next_is_name and not self._previous_is_name
        if (
            is_bracketed
            or (is_introduced and not self._next_is_name)
            or (is_alone and self._is_in_footer())
        ):
            return True
        if self.before.endswith(" & "):
            return None
        # A surname before another's initial is an author's, in a list of publications.
        is_cited = self.role == "last" and re.match(
            r", (?!P\.[AC]\.|L\.L)[A-Z]\.| (?!CV)[A-Z]{1,2}[,.]", self.after
        )
        if folded(self.previous) in ("studio", "atelier") and not self._next_is_name:
            return True
        is_author = self.after.startswith(" et al") or self.before.endswith("PI: ")
        if (is_author and not self._previous_is_name) or self._is_in_own_site():
            return True
        if (is_cited and not self._previous_is_name) or self._is_in_address_or_institution():
            return False
        is_officer = self.role == "last" and self.previous.istitle() and self._acts()
        is_titled = folded(self.previous) in known.TITLES | (_OFFICES if is_officer else set())
        if is_titled and not self._next_is_name:
            return None if is_about_others(self.text, self.start) else True
        if self._previous_is_name or self._next_is_name or self.after.startswith(" & "):
            return self._in_longer_name()
        if self.following in _LABS:
            return True
        is_thing = known.names_a_thing(self.word)
        if is_thing or known.is_ordinary(self.word) or self._is_abbreviation():
            return self._as_ambiguous_word(is_thing, is_conversation)
        # A surname on its own, or after "at", may be an employer's or a town's.
        is_in_prose = self.role == "first" and folded(self.previous) not in ("at", "in", "near")
        is_shown = is_conversation or is_in_prose or self._acts() or self._is_set_apart()
        return True if is_shown else None

    def is_in_longer_name(self) -> bool:
        """Return whether it starts an institution's name, as the E. Washington of a street does."""
        head = re.search(r"(\w+) of \Z", self.before)
        if head and folded(head[1]) in known.INSTITUTIONS:  # University of Brown, B.S.
            return True
        return folded(self.following) in known.PLACE_WORDS and self.following[0].isupper()

    @cached_property
    def _is_own_firm(self) -> bool:
        is_owned = _OWNS.search(self.before + self.after) or folded(self.following) in _LABS
        starts_name = self._next_is_name or self.after.startswith(" & ")
        is_after_of = folded(self.previous) == "of" and not re.search(
            "(?i)(?:er|or) of $", self.before
        )
        starts_name &= self.role == "last"
        return bool(is_owned and starts_name and not self._previous_is_name and not is_after_of)

    @cached_property
    def _previous_is_name(self) -> bool:
        word = folded(self.previous)
        opens = not re.search(r"[\w,] \S+ \Z", self.before) and self.before[-1:] == " "
        is_plain = word in _LEADS | grammar.FUNCTION_WORDS | known.DOCUMENT_WORDS and len(word) > 1
        return self.previous[:1].isupper() and not (is_plain or (opens and known.is_ordinary(word)))

    @cached_property
    def _next_is_name(self) -> bool:
        is_plain = folded(self.following) in grammar.FUNCTION_WORDS | known.DOCUMENT_WORDS
        is_label = self.after[1 + len(self.following) :].startswith(":")
        return self.following[:1].isupper() and not (is_plain or is_label)

    def _in_lower_case(self, is_conversation: bool, is_introduced: bool) -> bool | None:
        if self.previous == "dot" or self.following == "dot":  # in an address that is spelt out
            return True
        if known.is_ordinary(self.word) or len(self.word) < 3:
            return is_conversation and is_introduced and not self.following
        return is_conversation or None

    def _is_in_own_site(self) -> bool:
        """Return whether it starts a firm's name that the document gives as a site of its own."""
        firm = self.word + folded(self.following)
        sites = (each[0] for each in ADDRESS.finditer(self.text) if ".edu" not in each[0])
        starts_name = self._next_is_name and not self._previous_is_name
        return starts_name and any(firm in folded(site) for site in sites)

    def _is_in_address_or_institution(self) -> bool:
        # A name goes on in the next line only where a full line has been wrapped.
        is_wrapped = len(self.before) > _FULL_LINE
        was_wrapped = len(self.earlier[:-1].rpartition("\n")[2]) > _FULL_LINE
        ahead = re.match(r"(?:\s(?:[A-Z][\w'.-]*|&|of))*", self.later if is_wrapped else self.after)
        behind = re.search(
            r"(?:[A-Z][\w'.]*\s)(?:(?:of|de|at|the)\s){0,2}\Z",
            self.earlier if was_wrapped else self.before,
        )
        ahead_words = ahead[0].split("\n")[0].split() or ahead[0].split()[:1] if ahead else []
        beside = [*ahead_words, *(behind[0].split()[:1] if behind else ())]
        if self._is_own_firm and folded(self.following) not in known.PLACE_WORDS - {"company"}:
            return False
        if any(folded(word) in known.PLACE_WORDS for word in beside if word[0].isupper()):
            return folded(self.previous) != "dr" or len(beside) > 1
        if behind and behind[0].split()[1:] not in ([], ["the"]):  # as in Bank of Washington
            return folded(behind[0].split()[0]) not in known.DOCUMENT_WORDS
        place = re.match(rf",? ({WORD.pattern}|D\.C\.)(?:\Z|\W)", self.after)
        is_town = place and (
            (folded(place[1]) in known.STATE_CODES and place[1].isupper())
            or (folded(place[1]) in known.PLACES and place[1][0].isupper())
        )
        has_number = re.search(r"(?:^|[\s,])\d+[A-Za-z]? \Z", self.before) and self._next_is_name
        is_date = self.word in known.MONTHS and re.search(r"\d", self.before[-4:] + self.after[:4])
        return bool(is_town or has_number or is_date)

    def _in_longer_name(self) -> bool | None:
        line = self.before + self.after
        for pair in ((self.previous, self.written), (self.written, self.following)):
            if " ".join(map(folded, pair)) in known.LOOKALIKES:
                return False
        neighbour = folded(self.following if self._next_is_name else self.previous)
        is_misspelt = any(one_edit_apart(neighbour, w) for w in self.name.roles if len(w) > 3)
        if is_misspelt or _ONCE_WAS.search(line):
            return None
        if is_about_others(self.text, self.start):
            return False
        if self._previous_is_name:
            # It may be the person under a nickname, or what was taken for the name may be a firm's.
            return False if len(folded(self.previous)) == 1 else None
        if self._is_own_firm or neighbour in self.name.roles.keys() - {self.word}:
            return True
        # A firm that has the surname may be the person's, or the family's.
        is_ambiguous = known.names_a_thing(self.word) or known.is_ordinary(self.word)
        is_brand = self.role == "last" or (known.is_ordinary(neighbour) and not is_ambiguous)
        is_owner = self.after.startswith(("'s", "\u2019s"))  # as in Hannah's Kitchen
        return None if is_brand or is_owner else False

    def _is_abbreviation(self) -> bool:
        return self.written.isupper() and len(self.word) < 4 and not self.after.isupper()

    def _as_ambiguous_word(self, is_thing: bool, is_conversation: bool) -> bool | None:
        following = folded(self.following)
        opens = not self.previous and not self.before.rstrip().endswith(",")
        if self.word in grammar.FUNCTION_WORDS - grammar.MODALS or self._is_abbreviation():
            return None if is_finite(following) and self.word != "he" else False
        if not self.previous and self._is_surely_subject():
            return True
        # The verb may be one that the lexicon lacks.
        is_spoken_of = following.endswith(("s", "ed")) and re.search(r"(?i)\bs?he\b", self.text)
        if opens and is_spoken_of and self.following.islower():
            return None
        is_listed = self.before.rstrip().endswith((",", ":", "/", "(")) or self.after[:1] in ",/"
        if is_thing and not is_conversation and not self._acts():
            is_thing_here = is_listed or folded(self.previous) in _BEFORE_THINGS or self.following
            return False if is_thing_here else None
        if is_thing:
            return False if folded(self.previous) in ("in", "at", "near", "from", "to") else None
        if self.previous.islower() and self.role == "first":  # where a word has no capital
            return True
        if not self.following or not opens:
            is_addressed = is_conversation and is_listed and not self.following
            return True if is_addressed or (self._acts() and not is_listed) else None
        return None if self._acts() or is_conversation else False

    def _acts(self) -> bool:
        """Return whether it owns something, is the subject of a verb, or is spoken of."""
        words = [word.lower() for word in re.findall(r"\A(?: \w+){1,2}", self.later + " ")]
        following = [word for word in "".join(words).split() if not is_adverb(word)][:1]
        is_owner = re.match(r"['\u2019](?:[sS]\b| )", self.after) or self.after.startswith(", who")
        is_spoken_of = folded(self.previous) in _LEADS - {"with", "and"}
        return bool(is_owner or is_spoken_of or any(map(is_finite, following)))

    def _is_surely_subject(self) -> bool:
        """Return whether a verb and its object follow. "Grant funded research" has none."""
        words = [word for word in re.findall(r"\w+", self.later.lower())[:4] if not is_adverb(word)]
        verb, then = [*words, "", ""][:2]
        has_object = then in (grammar.DETERMINERS | grammar.PREPOSITIONS) - {"by", "for"}
        has_object &= then != "in" or verb.endswith("s")
        is_verb = verb in ("is", "has", "was", "brings", "holds") or (
            is_finite(verb) and has_object
        )
        return is_verb and self.following.islower()

    def _is_in_footer(self) -> bool:
        rest = set(map(folded, WORD.findall(f"{self.before} {self.after}"))) - {"of"}
        is_numbered = re.fullmatch(r"\W*\d\W*", self.before + self.after)
        is_in_title = folded(self.following) in ("cv", "resume") or rest == {"about"}
        is_dated = rest <= known.DOCUMENT_WORDS | known.MONTHS and bool(rest - known.MONTHS)
        cells = re.split(r"\s*[|•·]\s*", self.before + "~" + self.after)
        is_cell = "~" in cells and any(_OF_A_FOOTER.fullmatch(each) for each in cells)
        return is_in_title or is_dated or is_cell or bool(is_numbered)

    def _is_set_apart(self) -> bool:
        """Return whether it is the text's first or last line, or a nickname that the text gives."""
        is_at_an_end = len(self.earlier.split()) < 4 or not self.later.strip(" \n*_.")
        is_alone = not WORD.search(f"{self.before} {self.after}")
        return (is_alone and is_at_an_end) or self.written in self.name.nicknames
