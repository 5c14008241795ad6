"""Remove one of a sentence's conjuncts, if the result can be made grammatical."""

import re

from namesake.studies.conjnli.creation.coordination import Coordination
from namesake.studies.conjnli.creation.edits import Edit, apply_edits
from namesake.studies.conjnli.creation.syntax import PLURALS, SUBJECTS, Token, children, finite_verb

_SINGULAR = {"are": "is", "were": "was", "have": "has", "do": "does"}
_NEEDS_ALL = re.compile(r"\b(respective(ly)?|each other|one another|not only)\b", re.IGNORECASE)
_QUOTED_STOP = re.compile(r'[,.]["\u201d]$')  # the sentence's own mark, set inside a quotation
_NEEDS_TWO = {"between", "among", "amongst", "mixture", "mix", "combination", "blend", "whether"}
_NEEDS_TWO |= {"junction", "intersection", "confluence", "merger", "duo", "combines", "connects"}
_NEEDS_TWO |= {"fusion", "hybrid", "union", "alliance", "collaboration", "partnership"}
_IDIOM = re.compile(r"(more|fewer|less|so|not|forth|vice versa|otherwise|a half)\b")
# A conjunct that has one of the first set, or opens with one of the second, needs the one before.
_REFERS_BACK = {
    "other",
    "others",
    "another",
    "similar",
    "related",
    "latter",
    "former",
    "respective",
}
_OPENS_A_SEQUEL = {"then", "thus", "hence", "therefore", "not", "no", "rather", "instead", "even"}
_OPENS_A_SEQUEL |= {"also", "only", "later", "sometimes", "occasionally", "now", "possibly", "so"}


def without(coordination: Coordination, index: int) -> str | None:
    spans, word = coordination.conjuncts, coordination.word
    doc = word.doc
    if not _is_removable(coordination, index):
        return None
    kept = [span.text for i, span in enumerate(spans) if i != index]
    start, end = spans[0].start_char, spans[-1].end_char
    has_comma = doc[word.i - 1].text == ","
    if len(kept) > 1:
        comma = "," if has_comma and len(kept) > 2 else ""
        text = f"{', '.join(kept[:-1])}{comma} {word.text} {kept[-1]}"
        return apply_edits(doc.text.strip(), [Edit(start, end, text)])

    edits = _agreement(coordination, coordination.heads[1 - index])
    if edits is None or _needs_both(coordination):
        return None
    text = kept[0]
    if correlative := coordination.correlative:
        start = correlative.idx
        text = f"not {text}" if word.text == "nor" else text
    if has_comma and coordination.kind != "verb" and doc.text[end : end + 1] == ",":
        end += 1  # "Ely, or Eel Island, is": the second comma closed the first
    if doc.text[end - 1] == "." and end == len(doc.text.strip()) and not text.endswith("."):
        text += "."  # it went with "Inc."
    elif text.endswith(".") and doc.text[end : end + 1] == ".":
        end += 1
    return apply_edits(doc.text.strip(), [Edit(start, end, text), *edits])


def _is_removable(coordination: Coordination, index: int) -> bool:
    spans = coordination.conjuncts
    last, is_last = spans[-1], index == len(spans) - 1
    if (index == 0 and not coordination.sure_start) or (is_last and not coordination.sure_end):
        return False
    if _NEEDS_ALL.search(last.doc.text) or any(_QUOTED_STOP.search(s.text) for s in spans):
        return False
    if coordination.kind != "verb" and _IDIOM.match(last.text):
        return False
    if len(spans) > 2:
        # The parser often reads "Paris, Texas" or "Ann, a singer," as two members of a list.
        return len({head.pos_ for head in coordination.heads}) == 1 and _is_parallel(coordination)
    if is_last:
        return True
    is_sequel = coordination.kind != "verb" and last[0].lower_ in _OPENS_A_SEQUEL
    return not is_sequel and not any(token.lower_ in _REFERS_BACK for token in last)


def _is_parallel(coordination: Coordination) -> bool:
    """Return whether the list's members are so alike that any of them could come first."""
    if coordination.kind == "verb":
        forms = [
            (
                bool(children(head, *SUBJECTS)),
                bool(finite_verb(head)),
                bool(children(head, "auxpass")),
            )
            for head in coordination.heads[1:]
        ]
        return coordination.sure_start and len(set(forms)) == 1
    return not any("," in span.text for span in coordination.conjuncts[:-1])


def _needs_both(coordination: Coordination) -> bool:
    """Return whether something outside the two conjuncts requires that there are two."""
    first, word = coordination.heads[0], coordination.word
    before = word.doc[: coordination.conjuncts[0].start]
    if coordination.in_name:
        return False
    if word.text == "nor":  # "is neither A nor B" becomes "is not A"; other verbs would need "do"
        after_be = len(before) > 1 and before[-2].lower_ in ("is", "are", "was", "were")
        return not (coordination.correlative and after_be)
    stray = {"and": "both", "or": "either"}.get(word.text)
    if not coordination.correlative and any(t.lower_ == stray for t in word.doc[: word.i]):
        return True
    above = [first.head, first.head.head, first.head.head.head]
    if coordination.kind != "verb" and any(t.lower_ in _NEEDS_TWO for t in (*above, *before[-3:])):
        return True
    if coordination.kind == "verb":
        return any(token.lower_ == "whether" for token in before)
    return _has_shared_plural(coordination)


def _has_shared_plural(coordination: Coordination) -> bool:
    """Return whether a plural covers both, as in "the cities of A and B" or "A and B counties"."""
    first, opening = coordination.heads[0], coordination.conjuncts[0]
    is_one = first.pos_ in ("PROPN", "NUM") or first.like_num or first.ent_type_ == "ORDINAL"
    if first.dep_ in ("amod", "nmod", "compound", "nummod"):
        noun = next((t for t in first.ancestors if t.dep_ not in ("compound", "nmod")), first)
        is_definite = bool(children(noun, "det", "poss", "nummod"))
        return noun.tag_ in PLURALS and (is_one or is_definite)
    if coordination.kind != "noun" or coordination.word.text != "and":
        return False
    if first.dep_ == "attr":
        return any(subject.tag_ in PLURALS for subject in children(first.head, *SUBJECTS))
    if first.dep_ == "appos":
        return True
    owner = first.head.head if first.head.lower_ == "of" else None
    nearby = opening.doc[max(opening.start - 2, 0) : first.i]
    titled = any(t.tag_ in PLURALS or t.text == ":" for t in nearby if t.i >= opening.start - 1)
    last = coordination.conjuncts[-1][-1]
    shares_head = first.tag_ == "NNP" and last.tag_ == "NNS"  # "Kent and Essex counties"
    return shares_head or (is_one and (titled or (owner is not None and owner.tag_ == "NNS")))


def _agreement(coordination: Coordination, kept: Token) -> list[Edit] | None:
    """Return the edits that make the verbs agree with a shortened subject, or None if none can."""
    first, last = coordination.heads
    if first.dep_ not in SUBJECTS or coordination.in_name:
        return []
    if kept.pos_ == "PRON":
        return None
    was_plural = coordination.word.text == "and" or last.tag_ in PLURALS
    verbs = [first.head, *(v for v in first.head.conjuncts if not children(v, *SUBJECTS))]
    tensed = [word for verb in verbs if (word := finite_verb(verb))]
    if kept.tag_ in PLURALS:
        return None if any(w.tag_ == "VBZ" or w.lower_ == "was" for w in tensed) else []
    if not was_plural:
        return []
    has_plural_noun = any(noun.tag_ in PLURALS for v in verbs for noun in children(v, "attr"))
    refers_back = any(t.lower_ in ("their", "they", "themselves", "both", "each") for t in kept.doc)
    plural = [word for word in tensed if word.tag_ == "VBP" or word.lower_ == "were"]
    if has_plural_noun or refers_back or any(word.text not in _SINGULAR for word in plural):
        return None
    return [Edit(word.idx, word.idx + len(word), _SINGULAR[word.text]) for word in plural]
