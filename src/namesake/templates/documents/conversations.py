"""Find the name of a conversation's user, in their own words or in the system's."""

import re
from collections.abc import Iterator, Sequence

from namesake.templates.documents import phrases
from namesake.templates.documents.name import folded
from namesake.templates.documents.phrases import OWNER
from namesake.templates.documents.runs import Run, name_after
from namesake.templates.documents.vocabulary import is_ordinary
from namesake.templates.english.lexicon import NAMES

_MY_NAME = re.compile(
    r"(?i)\b(?:my name is|(?:my |the |(?<![\w,] ))name['\u2019]s|please call me|me llamo"
    r"|mi nombre es|je m'appelle|ich hei(?:ß|ss)e|mein name ist|meu nome é|меня зовут)\s"
)
_I_AM = re.compile(
    r"(?i)(?:\bi(?: am|['\u2019]?m)|\b(?:hi|hello|hey)\b[^.?\n]{0,20} (?:this is|it['\u2019]?s))\s"
)
_ENDS_CLAUSE = re.compile(r"\s*(?:[.,!;:()\u2013\u2014-]|\Z|and\b|from\b|I\b)")
_NAMES_THE_USER = re.compile(
    rf"(?i)(?:\b(?:{OWNER})(?:'s|\u2019s)? (?:is(?: named| called)?|named)"
    r"|\b(?:talking|speaking|chatting) (?:to|with)"
    r"|\b(?:assisting|assistant to|helping|logged.in as)"
    rf"|\b(?:{OWNER})\b[^.]{{0,60}}? name(?: is|\"?:))[\s\"]+"
)
_STATES_THE_NAME = re.compile(rf"(?i)\b(?:their|(?:{OWNER})['\u2019]s) (?:full |first )?name is ")
_BESIDE_THE_ROLE = re.compile(rf"(?i)\b(?:{OWNER})(?: \([^)]*\))?\"?[:,]? \"?")
_GREETS = re.compile(
    r"\A(?:Hi|Hello|Hey|Welcome(?: back)?|Good (?:morning|afternoon|evening)|Thanks|Thank you"
    r"|Nice to meet you),? "
)
_GIVES_OWN_NAME = r"(?:^|\b(?:i'?m|i am|it'?s|this is|name is|call me|just) )"
_RECEIVED = re.compile(r"(?i)\b(?:got|received|sent me|from my|reply to)\b")


def introduced(text: str) -> Iterator[Run]:
    """Yield each name that a speaker gives as their own, outside quotation marks."""
    found = [name_after(text, match.end(), any_case=True) for match in _MY_NAME.finditer(text)]
    for run in phrases.after(_I_AM, text):
        if not run.is_cut_short and (run.is_whole or _ENDS_CLAUSE.match(text, run.end)):
            found += [run] if run.may_be_name else []
    for run in filter(None, found):
        if not re.search(r"(?:^|\s)[\"“][^\"“”]*\Z", text[: run.start]):
            yield run


def is_from_another(text: str) -> bool:
    """Return whether the user says that what they paste was written to them."""
    opening, _, rest = text.partition("\n")
    return bool(_RECEIVED.search(opening) and re.search(r"(?im)^[\"“> ]*(?:dear|hi|hello)\b", rest))


def named_as_user(text: str, is_system_prompt: bool) -> list[Run]:
    """Return the names that a system prompt or a tool's result gives for the user."""
    stated = (name_after(text, m.end(), any_case=True) for m in _STATES_THE_NAME.finditer(text))
    found = [*filter(None, stated), *phrases.after(_NAMES_THE_USER, text)]
    found += [run for run in phrases.after(_BESIDE_THE_ROLE, text) if run.is_plausible]
    found += phrases.labelled(text, needs_owner=is_system_prompt)
    return [run for run in found if run.may_be_name]


def greeted(text: str, said: Sequence[str]) -> Iterator[Run]:
    """Yield the name with which an assistant's turn opens. `said` are the user's turns.

    One that the user has spoken of in another way may open a draft that was written for them.
    """
    for run in phrases.after(_GREETS, text):
        word = run.words[0]
        is_name = not is_ordinary(folded(word)) or folded(word) in NAMES
        if not (is_name and run.may_be_name and text.startswith((".", "!"), run.end)):
            continue
        turns = [turn for turn in said if re.search(rf"(?i)\b{re.escape(word)}\b", turn)]
        is_own = re.compile(
            rf"(?i){_GIVES_OWN_NAME}(?-i:[A-Z]\w+ )?{re.escape(word)}(?:[,.!]|$| here| and)"
        )
        if not turns or any(map(is_own.search, turns)):
            yield run
