"""Find a name in an e-mail address, a link or a handle, where it is spelt without spaces."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from namesake.templates.documents.layout import is_about_others
from namesake.templates.documents.name import (
    LETTER,
    UNSPACED,
    WORD,
    Name,
    Role,
    folded,
    is_capitalised,
)
from namesake.templates.documents.vocabulary import (
    CREDENTIALS,
    is_in_no_name,
    is_listed,
    is_ordinary,
    names_a_thing,
)
from namesake.templates.dropped import Unusable
from namesake.templates.english.grammar import word_set
from namesake.templates.template import Style

_SITE = r"(?:[\w-]+\.)+[a-z]{2,12}\b"
ADDRESS = re.compile(
    rf"(?<![\w.+'-])(?:[\w.+'-]*@\w[\w.-]*\w|(?:https?://)?{_SITE}(?:/[\w./~%=?-]*\w)?(?![\w@]))"
)
# Without an @ or a site, such a word is a handle only if it spells the name beyond doubt.
_HANDLE = re.compile(r"(?<![\w.-])[^\W_]+(?:[._/-][^\W_]+|'[^\W_]{2,})*")
_LABEL = re.compile(r"(?:[:/\\]|(?i:github|skype|linkedin))\W*\Z")
_RUN = re.compile(rf"({LETTER}+(?:'{LETTER}+)?)")
_NOBODYS = word_set("""
    www http https mailto com org net edu gov co io in pub hr it cv pr me hi us uk de example gmail
    outlook yahoo hotmail mail email linkedin github gitlab twitter instagram behance dribbble
""")
_AFFIXES = word_set(
    "the dr mr ms rn md cv dev hr its im iam real by at in on of to phd cpa eng art"
)


class Piece(NamedTuple):
    """A stretch of text that spells one part of the name."""

    role: Role
    style: Style
    text: str

    @property
    def cased(self) -> Style:
        """Its style, with the capitals that it has in an address."""
        if self.style == "handle" and self.text != self.text.lower():
            return "handle_upper" if self.text.isupper() else "handle_title"
        return "capital" if self.style == "initial" and self.text[:1].isupper() else self.style


Pieces = list[Piece | str]


def addresses_in(text: str, name: Name) -> Iterator[tuple[re.Match[str], Pieces]]:
    """Yield each address or handle, with its pieces if it spells the name."""
    addresses = list(ADDRESS.finditer(text))
    own = next((m for m in addresses if "@" in m[0] and not is_about_others(text, m.start())), None)
    for match in addresses:
        is_own = own is not None and match[0] == own[0]
        pieces = spell_address(match[0], name, text, is_own)
        # A referee's address may have the same initials by chance.
        is_others = pieces and not is_own and is_about_others(text, match.start())
        if is_others and len(roles_in(pieces)) == 1 and "@" in match[0]:
            raise Unusable("name_variant", "An address may be the person's or a referee's.")
        yield match, [] if is_others and not roles_in(pieces, in_full=True) else pieces
    for match in _HANDLE.finditer(ADDRESS.sub(lambda each: " " * len(each[0]), text)):
        if pieces := _spell_handle(match, name):
            yield match, pieces


def spell_address(address: str, name: Name, text: str = "", is_own: bool = False) -> Pieces:
    """Return the address in pieces, or nothing if it is not the person's.

    Raise `Unusable` if it may or may not spell the name. `text` is the document that holds it,
    and `is_own` says that it is the first e-mail address there.
    """
    local, at, host = address.partition("@")
    sides: list[Pieces]
    if not at:
        scheme, local, path = re.split(f"({_SITE})", address, maxsplit=1)
        sides = [
            [scheme],
            _spell_host(local, name, is_own=not names_a_thing(folded(local.split(".")[-2]))),
            _spell(path, name, text) or [path],
        ]
    elif own := _spell(local, name, text, is_own):
        # In emily.ford@ford.com, the site may well be an employer's.
        sides = [own, [at], _spell_host(host, name, is_own="last" not in roles_in(own, True))]
    elif local:
        site = _spell_host(host, name, is_own)
        if roles_in(site) and local.isalpha() and local not in _NOBODYS:  # as in e@walsh.com
            own = _spell_gap(local, name, {"last"}, is_last=True)
        sides = [own or [local], [at], site]
    else:  # a handle
        sides = [[at], _spell(host, name, text)]
    pieces = [piece for side in sides for piece in side]
    return pieces if roles_in(pieces) else []


def roles_in(pieces: Pieces, in_full: bool = False) -> set[Role]:
    own = [piece for piece in pieces if isinstance(piece, Piece)]
    return {piece.role for piece in own if not in_full or piece.style == "handle"}


def _spell_handle(match: re.Match[str], name: Name) -> Pieces:
    if UNSPACED.search(word := match[0]):
        return []
    is_glued = not word.istitle() and not (word.isupper() and folded(word) in name.roles)
    if not (is_glued or "_" in word) or not any(each in folded(word) for each in name.roles):
        return []
    try:
        pieces = _spell(word, name, match.string)
    except Unusable:
        return []
    is_labelled = _LABEL.search(match.string, max(match.start() - 20, 0), match.start())
    if len(roles_in(pieces, in_full=True)) == 2:
        return pieces
    if re.search(r"\w_\w", word) and roles_in(pieces, in_full=True):  # as in a file's name
        return pieces
    if len(roles_in(pieces)) < 2 or is_listed(folded(word)):
        return []
    if is_labelled or re.search(r"[\d_/]", word):
        return pieces
    if word.isalpha() and len(word) > 5 and not _is_word(folded(word)):
        raise Unusable("name_variant", "A word may or may not be the person's user name.")
    return []


def _spell_host(host: str, name: Name, is_own: bool) -> Pieces:
    """Return a site's name in pieces. One that has only a part of the name may be anyone's."""
    label, ending = host.rsplit(".", 1) if "." in host else (host, "")
    if re.search(r"\.(?:edu|gov|ac\.\w+|edu\.\w+)$", host) or not (
        pieces := _spell(label, name, is_own=is_own)
    ):
        return [host]
    if not roles_in(pieces, in_full=True):
        return [host]
    if len(roles_in(pieces)) == 2 or is_own:
        return [*pieces, host[len(label) :]] if ending else pieces
    raise Unusable("name_variant", "A site's address may or may not spell a part of the name.")


def _spell(part: str, name: Name, text: str = "", is_own: bool = False) -> Pieces:
    """Return a part of an address in pieces, if it holds a word of the name or its initials."""
    chunks = _RUN.split(part)  # runs of letters have the odd places
    monogram = name.initials["first"][:1] + name.initials["last"][:1]
    nobodys = _NOBODYS - {monogram} if is_own else _NOBODYS
    places = [n for n in range(1, len(chunks), 2) if folded(chunks[n]) not in nobodys]
    runs = [chunks[place] for place in places]
    if not runs or _is_anothers(runs, name, text):
        return []
    found = {n: _as_written(_spell_run(chunks[n], name, is_own), chunks[n]) for n in places}
    in_words = roles_in([piece for pieces in found.values() for piece in pieces])
    last, first = name.initials["last"], name.initials["first"][:1]
    if is_own and not in_words and last and re.fullmatch(rf"(?!{first})[{last}]{first}\d*", part):
        return [Piece("last", "initial", part[0]), Piece("first", "initial", part[1]), part[2:]]
    if is_own and not in_words and last and re.fullmatch(rf"{first}[a-z][{last}]\d+", part):
        return [Piece("first", "initial", part[:2]), Piece("last", "initial", part[2]), part[3:]]
    if not in_words and not _has_monogram(runs, name):
        return []
    pieces: Pieces = []
    for place, chunk in enumerate(chunks):
        own = found.get(place, [])
        if place % 2 and place not in found and folded(chunk) in name.roles:  # as for a Mr. Mail
            own = _spell_run(chunk, name)
        elif place in found and not own and not _is_in_code(chunks, place):
            is_last = not any(chunks[place + 2 :: 2])
            if in_words or len(chunk) == 1:
                own = _spell_gap(chunk, name, in_words | roles_in(pieces), is_last)
            else:
                own = _as_written(_spell_monogram(chunk, name), chunk)
        pieces += own or [chunk]
    unknown = [run for run in runs if run in pieces and len(run) > 3 and not _is_word(folded(run))]
    # A word that the text has only with a capital may be a name.
    prose = ADDRESS.sub("", text)
    if any(run.lower() not in prose for run in unknown) and len(roles_in(pieces)) < 2:
        raise Unusable("name_variant", "An address of the person may spell another of their names.")
    return _merged([piece for piece in pieces if piece])


def _as_written(pieces: Pieces, run: str) -> Pieces:
    """Give the pieces of a folded run the capitals that it had."""
    if any(len(folded(letter)) > 1 for letter in run):
        return pieces
    run = run.replace("'", "")
    if sum(len(each if isinstance(each, str) else each.text) for each in pieces) != len(run):
        return pieces
    written: Pieces = []
    for piece in pieces:
        length = len(piece if isinstance(piece, str) else piece.text)
        text, run = run[:length], run[length:]
        written.append(text if isinstance(piece, str) else piece._replace(text=text))
    return written


def _has_monogram(runs: list[str], name: Name) -> bool:
    is_dotted = all(len(run) == 1 for run in runs)
    return any(_spell_monogram(run, name) for run in (["".join(runs)] if is_dotted else runs))


def _is_in_code(chunks: list[str], place: int) -> bool:
    """Return whether a run is a site's own, as in the /r/ or the 4b2a9 of a profile's address."""
    before, after = chunks[place - 1], "".join(chunks[place + 1 : place + 3])
    is_folder = before.endswith("/") and after.startswith("/") and len(chunks[place]) < 3
    return is_folder or before[-1:].isdigit() or bool(re.match(r"\d+\D", after))


def _spell_run(run: str, name: Name, is_own: bool = False) -> Pieces:
    """Return a run of letters in pieces, if it holds a whole word of the name or most of one."""
    letters = folded(run)
    present = sorted((word for word in name.roles if word in letters), key=len, reverse=True)
    # Beside "hayoon", the "ha" of "hair" is no part of Ha-yoon, and "utakahashi" has no Uta.
    proper = [w for w in present if len(w) > 3 or not any(w in p and w != p for p in present)]
    proper = proper[:1] + [w for w in proper[1:] if w in letters.replace(proper[0], " ")]
    words = "|".join(proper) or "(?!)"
    parts = re.split(f"({words})", letters)
    if len(parts) == 1:
        return _spell_shortened(letters, name)
    roles = {name.roles[word] for word in parts[1::2]}
    pieces: Pieces = []
    for place, part in enumerate(parts):
        if place % 2:
            pieces.append(Piece(name.roles[part], "handle", part))
        elif part:
            pieces += _spell_gap(part, name, roles, place == len(parts) - 1) or [part]
    free = [piece for piece in pieces if isinstance(piece, str)]
    spelt = sum(map(len, parts[1::2]))
    if len(parts) > 3 or (not free and (spelt > 3 or len(parts[0] + parts[2]) < 3)):
        return pieces
    if is_listed(letters):
        return []
    is_at_edge = parts[0] in ("", name.initials["first"][0]) or not parts[2]
    if spelt + is_at_edge > 4 or all(each in _AFFIXES or _is_word(each) for each in free):
        return pieces
    if is_own and is_at_edge:  # or else short surnames, which are mostly Asian, would stay
        return pieces
    if spelt + is_at_edge == 4:
        raise Unusable("name_variant", "An address may or may not spell a part of the name.")
    return []


def _spell_monogram(run: str, name: Name) -> Pieces:
    """Return the pieces of the initials, alone as in "ejw" or before a word as in "ewdesigns"."""
    letters = folded(run)
    is_exact = len(letters) == 2 or letters == name.initials["first"] + name.initials["last"][:1]
    for count in (2, 3) if is_exact or not is_listed(letters) else ():
        head, word = letters[:count], letters[count:]
        is_whole = not word or (len(word) > 3 and _is_word(word))
        if is_whole and _are_initials(head, name) and head[-1] in name.initials["last"]:
            return [Piece("first", "initial", head[:-1]), Piece("last", "initial", head[-1]), word]
    return []


def _spell_shortened(letters: str, name: Name) -> Pieces:
    """Return the pieces of such a form as "chris", "eschroed" or "emiwal"."""
    if is_listed(letters):
        return []
    for cut in range(len(letters)):
        head, tail = letters[:cut], letters[cut:]
        if (role := _role_of_start(tail, name)) and len(letters) > 3 and len(tail) > 2:
            lead = _spell_gap(head, name, {role}, is_last=False) if head else []
            if lead or not head:
                return [*lead, Piece(role, "handle", tail)]
    return []


def _spell_gap(letters: str, name: Name, present: set[Role], is_last: bool) -> Pieces:
    """Return the pieces of initials, a particle or a word's start that stand beside the name."""
    plain, initials = folded(letters), name.initials
    if plain in name.particles or plain == "".join(sorted(name.particles)):
        return [Piece("last", "handle", letters)]
    missing: list[Role] = [role for role in initials if role not in present]
    if (
        len(name.given[0]) == 1
        and len(plain) > 2
        and "first" in missing
        and plain[0] == initials["first"][0]
    ):
        return [Piece("first", "handle", letters)]  # as for F. Scott Fitzgerald
    is_word = plain in _AFFIXES or (plain in CREDENTIALS and present != {"first"} and is_last)
    is_word |= len(plain) > 2 and is_listed(plain) and not _role_of_start(plain, name)
    if is_word and not (
        plain[0] == initials["first"][0] and set(plain) <= set("".join(initials.values()))
    ):
        return []
    is_spelt_out = len(plain) > 2 or (plain[1:] and missing != ["first"])
    if is_spelt_out and (role := _role_of_start(plain, name)) and role in missing:
        return [Piece(role, "handle", letters)]
    is_monogram = (
        is_last and plain[-1] in initials["last"] and plain[-1] not in initials["first"][1:]
    )
    if (len(missing) == 2 or is_monogram) and len(plain) > 1 and _are_initials(plain, name):
        return [Piece("first", "initial", letters[:-1]), Piece("last", "initial", letters[-1])]
    if (
        missing == ["last"]
        and len(plain) < 3
        and plain[-1] in initials["last"] + initials["first"][1:]
    ):
        return [Piece("last", "initial", letters)]
    if "first" in missing and len(plain) < 4 and _are_initials(plain, name):
        return [Piece("first", "initial", letters)]
    if (
        missing == ["first"] and not is_last and plain[-1] == initials["first"][0]
    ):  # as in flyewalsh
        is_split = _is_word(plain[:-1]) and not _is_word(plain)
        return [letters[:-1], Piece("first", "initial", letters[-1])] if is_split else []
    is_middle = len(plain) == 1 and not is_last and (plain in initials["first"] or not missing)
    return [Piece("first", "initial", letters)] if is_middle else []


def _is_word(letters: str) -> bool:
    stems = (letters.removesuffix(ending) for ending in ("", "s", "es", "by"))
    halves = ((letters[:cut], letters[cut:]) for cut in range(3, len(letters) - 2))
    is_compound = any(is_listed(one) and is_listed(two) for one, two in halves)
    return len(letters) > 2 and (is_compound or any(map(is_ordinary, stems)))


def _are_initials(letters: str, name: Name) -> bool:
    """Return whether the letters start with the first initial. One may be an unknown middle one."""
    known = name.initials["first"] + name.initials["last"]
    unknown = sum(letter not in known for letter in letters)
    return letters[0] in name.initials["first"] and unknown <= (len(letters) > 1)


def _role_of_start(letters: str, name: Name) -> Role | None:
    return next((role for word, role in name.roles.items() if word.startswith(letters)), None)


def _is_anothers(runs: list[str], name: Name, text: str) -> bool:
    """Return whether the runs spell someone whose name only overlaps with the person's."""
    letters = "".join(map(folded, runs))
    if not any(word in letters for word in name.roles):
        return False
    for match in re.finditer(rf"(?=(?<![\w.@/])({WORD.pattern}) ({WORD.pattern})(?![\w@]))", text):
        words = list(map(folded, match.groups()))
        others = [
            word
            for word in words
            if word not in {*name.roles, *name.particles} and not is_in_no_name(word) and word[2:]
        ]
        is_firm = name.roles.get(words[0]) == "last"  # as is Walsh Carpentry
        if others and not is_firm and all(map(is_capitalised, match.groups())):
            one, two = words
            if letters in (one + two, one[:1] + two, two + one) and others[-1] in letters:
                return True
    return False


def _merged(pieces: Pieces) -> Pieces:
    """Make one piece of several for the same part, as for a first name and a middle initial."""
    merged: Pieces = []
    for piece in pieces:
        back = 2 if merged[-2:-1] and merged[-1] in (".", "-", "_") else 1
        earlier = merged[-back] if merged else ""
        if isinstance(piece, Piece) and isinstance(earlier, Piece) and earlier.role == piece.role:
            style: Style = "handle" if "handle" in (piece.style, earlier.style) else "initial"
            text = earlier.text + "".join(map(str, merged[len(merged) - back + 1 :])) + piece.text
            merged[-back:] = [Piece(piece.role, style, text)]
        else:
            merged.append(piece)
    return merged
