"""Add to a person's name what else their document says of it."""

import re

from namesake.items.item import Clues
from namesake.templates.documents import layout, phrases
from namesake.templates.documents.addresses import ADDRESS
from namesake.templates.documents.name import WORD, Name, folded
from namesake.templates.documents.runs import Run, all_runs
from namesake.templates.documents.vocabulary import PLACES, STATE_CODES, is_in_no_name, is_ordinary
from namesake.templates.english.lexicon import NAMES, SURNAMES

_GENDERED = re.compile(r"(?i)\b(?:she|he)\b")


def with_words_of(fuller: Name, name: Name) -> Name:
    """Add the middle names and second surname that a heading or a form has beyond a given name.

    A heading may run into a job or a town, so it adds nothing if it has such a word.
    """
    if not name.surnames or not name.key <= fuller.roles.keys():
        return name
    has = {*name.roles, *name.particles, *map(folded, name.given)}
    given, surnames = (
        [word for word in words if folded(word) not in has]
        for words in (fuller.given, fuller.surnames)
    )
    for word in map(folded, (*given, *surnames)):
        is_other = is_ordinary(word) or word in PLACES
        if word in STATE_CODES or (is_other and word not in NAMES and word not in SURNAMES):
            return name
    return Name((*name.given, *given), (*name.surnames, *surnames), name.nicknames)


def completed(name: Name, clues: Clues) -> Name:
    """Add what else the texts say of the name: a surname, middle names and nicknames."""
    texts = [text for _, text in clues.texts]
    if not name.surnames or len(name.given[0]) == 1 or len(name.surnames[-1]) == 1:
        runs = (run for text in texts for run in all_runs(text) if run.is_plausible)
        # "Sorry, Ann" does not give Ann a surname.
        fuller = {
            r.name
            for r in runs
            if r.name.writes_out(name) and (name.surnames or "," not in r.written)
        }
        name = fuller.pop() if len(fuller) == 1 else name
    if not name.surnames:  # Ms. Walsh may be Emily Walsh, or Walsh, Emily
        is_titled = re.search(rf"\bM[rsx]s?\.? {re.escape(name.given[0])}", "\n".join(texts))
        runs = (run for text in texts for run in all_runs(text) if run.is_plausible)
        runs = (run for run in runs if is_titled or "," not in run.written)
        fuller = {run.name for run in runs if run.name.surnames == name.given}
        name = fuller.pop() if len(fuller) == 1 else name
    if name.surnames and len(initial := name.surnames[-1]) == 1:
        titled = {*re.findall(rf"\b(?:M[rsx]s?|Miss|Dr)\.? ({initial}[\w'-]+)", "\n".join(texts))}
        name = Name.parse(f"{titled.pop()}, {' '.join(name.given)}") if len(titled) == 1 else name
    name = _with_next_line(name.as_written_in(texts), "\n".join(texts))
    for speaker, text in clues.texts:
        stated = phrases.after(phrases.MIDDLE_NAME, text)
        stated += phrases.after(phrases.NICKNAME, text) if speaker != "assistant" else []
        stated += phrases.introduced_at_the_top(text) if not clues.is_conversation else []
        name = name.with_nicknames(word for run in stated for word in _given_names(run, name))
        if speaker == "user" and not (layout.may_be_by_agency(text) or _GENDERED.search(text)):
            signed = [run for run in phrases.signed(text) if not run.is_whole]
            name = name.with_nicknames(run.name.given[0] for run in signed)
        # A short form, such as Chris, counts where it stands before the surname or signs.
        for run in (*all_runs(text), *phrases.after(phrases.SIGNATURE, text)):
            short, surnames = folded(run.name.given[0]), set(map(folded, run.name.surnames))
            is_short = len(short) > 2 and folded(name.given[0]).startswith(short)
            if is_short and surnames <= name.roles.keys():
                name = name.with_nicknames(run.name.given[:1])
    return name


def _given_names(run: Run, name: Name) -> list[str]:
    """Return the run's first word, or all before the surname if it ends with the person's."""
    return (
        run.words[:-1] if run.words[1:] and folded(run.words[-1]) in name.roles else run.words[:1]
    )


def _with_next_line(name: Name, text: str) -> Name:
    """Add a surname on the line below a heading, which only an address can show to be one."""
    written = " ".join((*name.given, *name.surnames))
    surname = rf"{WORD.pattern}(?:-{WORD.pattern})?"
    more = re.search(rf"(?im)^[^\w\n]*{re.escape(written)}\W*\n\W*({surname})\W*$", text)
    if not more or is_in_no_name(folded(more[1])):
        return name
    is_spelt = any(folded(more[1]) in folded(each[0]) for each in ADDRESS.finditer(text))
    return Name.parse(f"{more[1]}, {written}") if is_spelt else name
