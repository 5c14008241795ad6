"""Find conjuncts. A dependency tree gives their heads; where they start and end is inferred."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from namesake.studies.conjnli.creation.syntax import (
    AUXILIARIES,
    PLURALS,
    SUBJECTS,
    Doc,
    Span,
    Token,
    children,
    finite_verb,
    is_balanced,
    kind_of,
)
from namesake.studies.conjnli.subsets import CONJUNCTIONS

_NAMES = ("ORG", "WORK_OF_ART", "GPE", "LOC", "FAC", "EVENT", "LAW", "PRODUCT")
_INSTITUTION = re.compile(
    r"[a-z]+ [A-Z]\w+ and [A-Z]\w+ (College|University|School|Company|Museum|Hospital|Railway)"
)
_CORRELATIVES = {"both": "and", "either": "or", "neither": "nor"}
_DETERMINERS = ("det", "poss", "predet")
_JOINERS = ("-", "/", "\u2013")
_OPENERS, _CLOSERS = '"\u201c([', '"\u201d)]'
# After a passive, these are past tenses whatever the tagger says: "was born here and died there".
_NEVER_PASSIVE = {"became", "began", "came", "died", "fell", "grew", "lasted", "peaked", "ran"}
_NEVER_PASSIVE |= {"remained", "rose", "went", "was", "were", "had", "did", "debuted", "lived"}


@dataclass(frozen=True)
class Coordination:
    word: Token  # and, or, but or nor
    heads: tuple[Token, ...]
    conjuncts: tuple[Span, ...]
    # A guess at an outer edge is good enough to keep that conjunct, and not to remove it.
    sure_start: bool = True
    sure_end: bool = True
    in_name: bool = False

    @property
    def kind(self) -> str | None:
        return kind_of(self.heads[0])

    @property
    def correlative(self) -> Token | None:
        """Return the "both", "either" or "neither" just before the first conjunct, if any."""
        start = self.conjuncts[0].start
        before = self.word.doc[start - 1] if start else None
        fits = before is not None and _CORRELATIVES.get(before.lower_) == self.word.text
        return before if fits else None


def find_coordinations(sentence: Doc) -> Iterator[Coordination]:
    for word in sentence[1:-1]:
        stands_alone = word.whitespace_ and sentence[word.i - 1].whitespace_
        if word.text in CONJUNCTIONS and stands_alone:
            found = _in_name(word) or _in_tree(word)
            if found and all(len(span) and is_balanced(span.text) for span in found.conjuncts):
                yield found


def _name_around(word: Token) -> Span | None:
    """Return the name, quoted title or institution that contains the word, if there is one."""
    doc = word.doc
    quotes = [token.i for token in doc if token.text in '"\u201c\u201d']
    quoted = [doc[a + 1 : b] for a, b in zip(quotes[::2], quotes[1::2], strict=False)]
    names = [name for name in doc.ents if name.label_ in _NAMES]
    names += [q for q in quoted if all(t.is_stop or not t.text.islower() for t in q)]
    around = doc[max(word.i - 2, 0) : word.i + 3]
    if _INSTITUTION.fullmatch(around.text) and doc[word.i - 1].ent_type_ != "GPE":
        names.append(around[1:])
    return next((name for name in names if name.start < word.i < name.end - 1), None)


def _in_name(word: Token) -> Coordination | None:
    """Take the capitalised words on either side as conjuncts: in a name the tree is unreliable."""
    doc, name = word.doc, _name_around(word)
    if name is None:
        return None
    has_article = doc[word.i + 1].text == "the"
    second_start = word.i + 2 if has_article else word.i + 1
    start, end = word.i, second_start
    while start > name.start and doc[start - 1].text[0].isupper() and doc[start - 1].text != "The":
        start -= 1
    while end < name.end and doc[end].text[0].isupper():
        end += 1
    if start == word.i or end == second_start:
        return None
    if word.i - start == 1 == end - word.i - 2 and start <= name.start + 1 and not has_article:
        end -= 1  # Franklin and Marshall College share their last word
    start, end = _whole_words(doc, start, end)
    spans = (doc[start : word.i], doc[word.i + 1 : end])
    return Coordination(word, tuple(s.root for s in spans), spans, not has_article, in_name=True)


def _in_tree(word: Token) -> Coordination | None:
    doc = word.doc
    family = sorted([word.head, *word.head.conjuncts], key=lambda token: token.i)
    heads = [head for head in family if head.i < word.i]
    if word.dep_ != "cc" or not heads or heads == family:
        return None
    last = family[len(heads)]
    if any(cc.i < word.i for head in heads for cc in children(head, "cc")):
        heads = heads[:1]  # in "A and B, but C" all before "but" is one conjunct
    kinds = {kind_of(head) for head in (*heads, last)}
    if None in kinds or len(kinds) > 1 or not word.i < last.left_edge.i <= word.i + 2:
        return None

    start, sure_start = _first_start(heads[0], last)
    starts = [start, *(head.left_edge.i for head in heads[1:]), word.i + 1]
    starts = [_whole_words(doc, start, start + 1)[0] for start in starts]
    ends = [start - 1 for start in starts[1:]]
    if any(doc[end].text != "," for end in ends[:-1]):
        return None
    if doc[word.i - 1].text == ",":
        ends[-1] -= 1
    end, sure_end = _last_end(heads[-1], ends[-1] == heads[-1].i + 1, last)
    ends.append(_whole_words(doc, last.i, end)[1])
    while starts[0] and doc[starts[0] - 1].text in _OPENERS:
        if is_balanced(doc[starts[0] : ends[0]].text):
            break
        starts[0] -= 1
    while ends[-1] < len(doc) and doc[ends[-1]].text in _CLOSERS:
        if is_balanced(doc[starts[-1] : ends[-1]].text):
            break
        ends[-1] += 1
    if _CORRELATIVES.get(doc[starts[0]].lower_) == word.text:
        starts[0] += 1

    spans = tuple(doc[a:b] for a, b in zip(starts, ends, strict=True))
    if any(not len(s) or s[0].text in ",;:" or s.text[-1] in ",;:-" for s in spans):
        return None
    found = Coordination(word, (*heads, last), spans, sure_start, sure_end)
    return None if _is_misparsed(found) else found


def _is_misparsed(found: Coordination) -> bool:
    """Return whether the words around the conjuncts show one of the parser's common mistakes."""
    doc, first = found.word.doc, found.heads[0]
    start, end = found.conjuncts[0].start, found.conjuncts[-1].end
    is_listed = start > 1 and doc[start - 1].text == "," and first.dep_ not in SUBJECTS
    if is_listed and doc[start - 2].tag_ == first.tag_ and not children(first, *SUBJECTS):
        return True  # the list began earlier
    if found.kind != "noun":
        return False
    if found.conjuncts[-1][0].pos_ == "ADP":
        return True
    has_comma = doc[found.word.i - 1].text == ","
    if has_comma and len(found.heads) == 2 and "," in doc[max(start - 2, 0) : start].text:
        return first.dep_ not in SUBJECTS
    if end == len(doc) or first.dep_ in ("nmod", "compound", "nummod", "amod", "poss"):
        return False
    in_subject = any(token.dep_ in SUBJECTS for token in (first, *first.ancestors))
    opens_clause = finite_verb(doc[end]) is not None and not in_subject
    # "Leeds on the east and York on the west": the last phrase was left outside its conjunct.
    is_parallel = doc[end].pos_ == "ADP" and any(
        token.lower_ == doc[end].lower_ for token in doc[start - 1 : found.word.i]
    )
    return (
        opens_clause
        or (is_parallel and doc[end].text != "of")
        or doc[end].pos_ in ("NOUN", "PROPN", "ADJ")
    )


def _first_start(first: Token, last: Token) -> tuple[int, bool]:
    """Return where the first conjunct starts, and whether that is sure.

    It starts where it parallels the last conjunct. The words before that belong to both.
    """
    if kind_of(first) == "verb":
        return _verb_start(first, last)
    if kind_of(first) != "noun":
        return first.left_edge.i, True
    # A name beside a common noun, or a number beside either, is often attached to the wrong word.
    sure = first.pos_ == last.pos_
    own = children(first, *_DETERMINERS)
    other = children(last, *_DETERMINERS) or (last.tag_ in PLURALS and children(last, "nummod"))
    if other or last.tag_ in ("NNP", "PRP"):
        # "the singer Ann Lee and Bo Ray" and "the Labour Party and Green Party" share a word.
        return first.left_edge.i, sure and bool(other or not own or first.ent_type_ == "GPE")
    if own and own[-1].lower_ in ("a", "an") and last.tag_ in PLURALS:
        return first.left_edge.i, sure
    start = own[-1].right_edge.i + 1 if own else first.left_edge.i
    shared = [word for word in children(first, "amod", "nummod") if word.i < first.i]
    if shared and not last.n_lefts:  # "an American singer and songwriter"
        start = shared[-1].right_edge.i + 1
    loses_article = last.tag_ == "NN" and any(t.tag_ == "DT" for t in first.doc[start : first.i])
    sure = sure and not loses_article
    return start, sure and start <= first.i and (bool(own) or first.tag_ == last.tag_)


def _verb_start(first: Token, last: Token) -> tuple[int, bool]:
    if children(last, *SUBJECTS):
        if first.dep_ == "ROOT":
            return 0, finite_verb(last) is not None and not children(last, "mark")
        subjects = children(first, *SUBJECTS)
        return (subjects[0] if subjects else first).left_edge.i, False
    is_passive, is_bare = bool(children(first, "auxpass")), not children(last, *AUXILIARIES)
    surely_active = last.lower_ in _NEVER_PASSIVE or bool(children(last, "dobj", "attr"))
    if finite_verb(last) or last.lower_ in _NEVER_PASSIVE:
        # A regular past tense and its participle look alike, and the tagger confuses them.
        after_auxiliary = first.pos_ == "AUX" or children(first, *AUXILIARIES)
        doubtful = is_bare and last.tag_ == "VBD" and after_auxiliary
        tense = finite_verb(first)
        is_infinitive = last.tag_ == "VBP" and tense is not None and tense.tag_ != "VBP"
        sure = tense is not None and (surely_active or not doubtful) and not is_infinitive
        return _back_over(first, "advmod", "neg", *AUXILIARIES), sure
    sure = first.tag_ == last.tag_ and not (is_passive and surely_active)
    sure = sure and not children(first, "neg") and not children(last, "neg")
    if is_bare:
        return _back_over(first, "advmod"), sure
    same = [a.lower_ for a in children(first, *AUXILIARIES)] == [
        a.lower_ for a in children(last, *AUXILIARIES)
    ]
    return _back_over(first, "advmod", *AUXILIARIES), sure and same


def _back_over(verb: Token, *relations: str) -> int:
    """Return where the verb starts, with the words of these relations directly before it."""
    start = _whole_words(verb.doc, verb.i, verb.i + 1)[0]
    for child in reversed(list(verb.lefts)):
        if child.dep_ in relations and child.right_edge.i == start - 1 and child.tag_ != "WRB":
            start = child.left_edge.i
    return start


def _last_end(before: Token, is_bare: bool, last: Token) -> tuple[int, bool]:
    """Return where the last conjunct ends, and whether that is sure.

    `is_bare` says that the conjunct before ends at its head, and so may share what follows.
    """
    doc, kind = last.doc, kind_of(last)
    later = [child.i for child in children(last, "cc", "conj")]
    own = [c for c in last.rights if c.i < min(later, default=len(doc)) and not c.is_punct]
    end = max(token.right_edge.i for token in own) + 1 if own else last.i + 1
    while doc[end - 1].text in ".,;:!?":
        end -= 1
    if is_bare and own and not children(last, *SUBJECTS):
        if kind == "preposition":  # "in or around Leeds"
            return last.i + 1, True
        if kind == "verb":  # "wrote and sang it" shares its object; "retired and left it" does not
            alike = before.tag_ == last.tag_ == "VBN" and not children(last, *AUXILIARIES)
            return last.i + 1, alike and not children(last, "dobj", "xcomp", "prt", "oprd")
        is_common = before.pos_ == last.pos_ == "NOUN" and not children(last, *_DETERMINERS)
        if is_common and own[0].dep_ in ("prep", "acl", "relcl"):  # "a town and port in Kent"
            return last.i + 1, True
    # A verb's phrase runs to a break. If the tree ends it sooner, the tree is wrong.
    at_break = end == len(doc) or doc[end].is_punct or doc[end].dep_ == "cc"
    if kind != "verb":
        governs = kind == "adverb" and end < len(doc) and doc[end].pos_ == "ADP"
        return end, not later and not governs
    stands_apart = all(finite_verb(verb) for verb in children(last, "conj"))
    return end, stands_apart and (at_break or (is_bare and not own))


def _whole_words(doc: Doc, start: int, end: int) -> tuple[int, int]:
    """Widen a range of tokens so as not to split "co-wrote", "$5" or "Ann's"."""

    def joined(index: int) -> bool:
        left, right = doc[index - 1], doc[index]
        glue = left.text in _JOINERS or right.text in _JOINERS or left.is_currency
        return not left.whitespace_ and (glue or right.text == "%")

    while start > 0 and joined(start):
        start -= 1
    while end < len(doc) and joined(end):
        end += 1
    return start, end
