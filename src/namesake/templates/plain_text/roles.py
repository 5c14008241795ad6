"""Find each gendered pronoun's grammatical role, by rule or else by a masked language model."""

from functools import cached_property
from typing import Any

from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.templates.english import grammar
from namesake.templates.english.grammar import word_set
from namesake.templates.english.lexicon import is_adverb, is_base_verb, is_gerund, is_past
from namesake.templates.english.nouns import is_being
from namesake.templates.english.words import CONTEXT, QUESTION, Word, split_words
from namesake.templates.template import FORMS, PronounRole, case_of, in_case

MIN_LOG_ODDS = 2.0
_WINDOW = 300  # characters on each side of the mask, which keeps any text within a model's length

_PLAIN_ROLES: dict[str, PronounRole] = {
    word: role
    for gender in ("she", "he")
    for role, word in FORMS[gender].items()
    if word not in ("her", "his")
}
# "her" and "his" have two roles each, so the model chooses between words that have only one.
_PROBES: dict[str, dict[PronounRole, str]] = {
    "her": {"object": "him", "possessive": "his"},
    "his": {"independent": "mine", "possessive": "my"},
}
_OPEN_NO_NOUN_PHRASE = grammar.FUNCTION_WORDS - word_set("""
    after down first inside near off once outside over then very so still now later soon often
    will can may might must in out up on under or to
""")
# "her" may be the object of these although a noun, verb or adjective follows.
_TAKE_TWO_COMPLEMENTS = word_set("""
    allow ask assign award bake bid bring build buy call catch cause charge consider cook cost deny
    drive earn feed feel fetch find get give grant guarantee hand have hear help keep label leave
    lend let loan mail make name notice offer order owe pass pay prescribe promise prove read refuse
    render save see sell send serve set show sing spare teach tell text think throw toss turn want
    watch win wish write
    bought brought built caught drove fed felt found gave given got gotten had has heard kept left
    lent made paid saw seen sent shown sold sang taught thought threw told won wrote written
""")
_MAY_FOLLOW_OBJECT = word_set("""
    back home well more less most much many enough all both every last next today tomorrow tonight
    yesterday away ahead alone anymore anyway right straight fast hard tight close closer one two
    three several twice best better good goodbye goodnight aside apart forward upstairs downstairs
    past overnight early late long half face open free awake asleep unconscious dead alive safe warm
    happy due prior either other together
""")
_NEVER_VERBS = word_set("""
    friends parents family kids children life job car homework hair room mind eyes money teeth
""")


def role_by_rule(word: Word) -> PronounRole | None:
    if word.low in _PLAIN_ROLES:
        return _PLAIN_ROLES[word.low]
    following = word.next
    if following.low == "own":
        return "possessive"
    if _is_gap(following):  # "buttoned up his what?"
        return "possessive" if word.low == "his" or _her_is_possessive(word) else None
    ends_phrase = not following or following.low in ".,;:!?)" or following.opens_sentence
    if ends_phrase or following.low in _OPEN_NO_NOUN_PHRASE:
        return "object" if word.low == "her" else "independent"
    is_compound = following.next.low in ("do", "laws")  # "her to do list", "his in laws"
    if following.low in ("to", "in", "on", "up", "out") and not is_compound:
        return "object" if word.low == "her" else "independent"
    if not following.is_word or following.low in grammar.FUNCTION_WORDS:
        return None
    if word.low == "his":
        unclear = is_adverb(following.low) or is_past(following.low)
        return None if unclear or following.low in ("back", "away", "alone") else "possessive"
    return "possessive" if _her_is_possessive(word) else None


def _is_gap(word: Word) -> bool:
    return word.text.startswith("_") or (word.low == "what" and word.next.low in ("", "?"))


def _role_before_choices(item: Item, word: Word) -> PronounRole | None:
    """Return the role of a pronoun that ends an open stem, if every choice gives it the same."""
    start = item.texts[word.field][: word.end]
    roles = {
        role_by_rule(next(each for each in split_words(whole) if each.start == word.start))
        for whole in (Item(item.id, f"{start} {choice}", "", ()) for choice in item.choices)
    }
    return roles.pop() if len(roles) == 1 else None


def _ends_open_stem(item: Item, word: Word) -> bool:
    is_last = word.field == (QUESTION if item.question else CONTEXT)
    is_open = item.texts[word.field][word.end :].strip() in ("", ":", "...", "\u2026")
    return (
        is_last
        and is_open
        and bool(item.choices)
        and all(each[:1].islower() for each in item.choices)
    )


def _her_is_possessive(word: Word) -> bool:
    following, verb = word.next.low, word.prev.low
    if word.opens_sentence:
        return True
    adverbial = following in _MAY_FOLLOW_OBJECT or is_adverb(following) or following[0].isdigit()
    if adverbial or is_gerund(following) or is_past(following):
        return False
    stems = {verb, verb[:-1], verb[:-2], verb[:-3], verb[:-3] + "e", verb[:-4], verb[:-3] + "y"}
    if stems & _TAKE_TWO_COMPLEMENTS:
        is_relation = is_being(following) and not is_base_verb(following)
        return is_relation or following in _NEVER_VERBS - {"money", "homework", "life"}
    return not word.next.text.istitle()


class RoleFinder:
    """Finds pronouns' roles. It loads the model only when the rules cannot decide one."""

    def __init__(self, model: str | None) -> None:
        self.model = model

    def roles(self, item: Item, words: list[Word]) -> dict[Word, PronounRole | None]:
        """Return the role of each gendered pronoun, or None where even the model is unsure."""
        pronouns = [word for word in words if word.low in grammar.GENDER_OF]
        return {
            word: _role_before_choices(item, word)
            if _ends_open_stem(item, word)
            else role_by_rule(word) or self._ask(item, pronouns, word)
            for word in pronouns
        }

    def _ask(self, item: Item, pronouns: list[Word], word: Word) -> PronounRole | None:
        if self.model is None:
            return None
        import torch

        tokenizer, model = self._loaded
        before, after = _text_around(item, pronouns, word)
        inputs = tokenizer(before + tokenizer.mask_token + after, return_tensors="pt")
        # The text may hold mask tokens of its own.
        masks = (inputs["input_ids"][0] == tokenizer.mask_token_id).nonzero()
        with torch.inference_mode():
            logits = model(**inputs).logits[0, masks[before.count(tokenizer.mask_token)].item()]
        (low, _), (high, role) = sorted(
            (logits[tokenizer.encode(f" {probe}", add_special_tokens=False)[0]].item(), role)
            for role, probe in _PROBES[word.low].items()
        )
        return role if high - low >= MIN_LOG_ODDS else None

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from transformers import AutoModelForMaskedLM

        from namesake.downloads.pretrained import load_pretrained

        advice = "Name a masked language model on the hub or in a local folder."
        try:
            model, tokenizer = load_pretrained(str(self.model), AutoModelForMaskedLM, dtype="auto")
        except NamesakeError as error:
            raise NamesakeError(f"The role model {str(error).rstrip('.')}. {advice}") from error
        if tokenizer.mask_token is None:
            raise NamesakeError(f"The role model {self.model} cannot fill in a mask. {advice}")
        return tokenizer, model


def _text_around(item: Item, pronouns: list[Word], word: Word) -> tuple[str, str]:
    """Return the text on each side of the word, in the masculine, where "her" has two forms."""
    fields = sorted({CONTEXT, word.field} | ({QUESTION} if word.in_choice else set()))
    sides = [""]
    for field in fields:
        text, position = item.texts[field], 0
        for pronoun in (pronoun for pronoun in pronouns if pronoun.field == field):
            sides[-1] += text[position : pronoun.start]
            position = pronoun.end
            if pronoun is word:
                sides.append("")
            elif grammar.GENDER_OF[pronoun.low] == grammar.GENDER_OF[word.low] == "she":
                form = FORMS["he"][role_by_rule(pronoun) or "possessive"]
                sides[-1] += in_case(form, case_of(pronoun.text))
            else:
                sides[-1] += pronoun.text
        sides[-1] += text[position:] + " "
    after = sides[1].rstrip()[:_WINDOW]
    return sides[0][-_WINDOW:], after if after.endswith((".", "?", "!")) else after + "."
