"""Rule out owners that grammar allows a pronoun, but that no reader would think of."""

from dataclasses import dataclass

from namesake.templates.english import grammar, nouns
from namesake.templates.english.grammar import GENDER_OF, word_set
from namesake.templates.english.words import CONTEXT, QUESTION, Word
from namesake.templates.plain_text import constructions
from namesake.templates.plain_text.people import Person
from namesake.templates.plain_text.scene import Owners, Referent, Scene, Unnamed

_PETS_AND_BABIES = nouns.ANIMALS | word_set("baby infant newborn")
_OF_ADULTS = word_set("""
    wife husband girlfriend boyfriend son daughter kids children boss job work business house car
    phone money wallet keys hat shoes clothes yard garden apartment room couch friends parents
""")
_RELATING = word_set("for with about of by at on") | grammar.SUBORDINATORS  # "sorry for her loss"
_ONLOOKERS = word_set("others people everyone everybody nobody one")
_ABOUT_ONESELF = tuple(word_set("decid pretend wish admit confess promis regret brag resolv vow"))


def without_unlikely_owners(scene: Scene, owners: Owners) -> Owners:
    owners = dict(owners)
    for word, found in owners.items():
        for person in [one for one in found if isinstance(one, Person) and len(found) > 1]:
            if all(map(_Hypothesis(scene, owners, word, person).rules_out, found - {person})):
                owners[word] = {person}
    return owners


@dataclass(frozen=True)
class _Hypothesis:
    """The hypothesis that the pronoun stands for this person."""

    scene: Scene
    owners: Owners
    pronoun: Word
    person: Person

    def rules_out(self, rival: Referent) -> bool:
        if self._has_this_gender(rival):
            return False
        if self._is_own_clause and self._keeps_to_subject(rival):
            return True
        if self._answers_for_person(rival):
            return True
        return (
            isinstance(rival, Unnamed)
            and len(self.scene.people) == 1
            and self._is_weak_rival(rival)
        )

    @property
    def _role(self) -> str | None:
        return self.scene.roles[self.pronoun]

    @property
    def _is_own_clause(self) -> bool:
        subject = self.scene.subject_of(self.pronoun)
        is_named = self.scene.named.get(subject) is self.person
        return is_named or self.owners.get(subject) == {self.person}

    def _has_this_gender(self, one: Referent) -> bool:
        """Return whether the story surely gives them a pronoun of the same gender."""
        return any(
            word.field == CONTEXT
            and found == {one}
            and GENDER_OF[word.low] == GENDER_OF[self.pronoun.low]
            for word, found in self.owners.items()
        )

    def _keeps_to_subject(self, rival: Referent) -> bool:
        """Return whether the pronoun must be the subject, as in "Sam decided she was ill"."""
        pronoun, scene = self.pronoun, self.scene
        verb = pronoun.prev.prev if pronoun.prev.low == "that" else pronoun.prev
        if self._role == "subject":
            return verb.low.startswith(_ABOUT_ONESELF)
        if self._role != "possessive" or not constructions.may_be_own(scene, pronoun):
            return False
        if isinstance(rival, Unnamed) and (rival.gender or rival.noun in nouns.DEPENDANTS):
            return False
        thing = {word.low.removesuffix("s") for word in constructions.possessed(pronoun)}
        story = {
            w.low.removesuffix("s")
            for w in scene.words
            if w.field == CONTEXT and w.precedes(pronoun)
        }
        if pronoun.in_choice:  # the writer of a question about one person keeps to them
            is_topic = scene.subject_of(pronoun) is scene.topic and scene.is_in_story(self.person)
            return is_topic and verb.low not in _RELATING and thing.isdisjoint(story)
        is_direct = verb.prev_past_adverbs() in self.person.mentions
        is_given = verb.low.startswith(("gav", "giv", "brok", "stol", "took"))
        return (
            is_direct
            and verb.low not in grammar.FUNCTION_WORDS
            and not is_given
            and thing.isdisjoint(story)
        )

    def _answers_for_person(self, rival: Referent) -> bool:
        """Return whether a choice such as "nobody will like her" is about the person."""
        pronoun, scene = self.pronoun, self.scene
        if not pronoun.in_choice or scene.named.get(scene.topic) is not self.person:
            return False
        choice = [word for word in scene.words if word.field == pronoun.field]
        if not scene.is_in_story(self.person) or any(
            scene.referents.get(w) == rival for w in choice
        ):
            return False
        if self._role == "object":
            return any(word.low in _ONLOOKERS and word.precedes(pronoun) for word in choice) and (
                scene.subject_of(pronoun) is not scene.topic
            )
        is_about_feelings = scene.asks("feel", "describe") and self._is_own_clause
        is_response = pronoun.next_past_adverbs().low in constructions.RESPONSES
        return is_about_feelings and self._has_this_gender(self.person) and not is_response

    def _is_weak_rival(self, rival: Unnamed) -> bool:
        pronoun, has_gender = self.pronoun, self._has_this_gender(self.person)
        if not rival.noun:  # someone whom the item never mentions: "her car broke down on her"
            return has_gender and not self._is_own_clause and bool(self.scene.subject_of(pronoun))
        if pronoun.field == QUESTION and self._role == "subject":  # "Why did he do that?"
            asks_of_deed = (pronoun.prev.low, pronoun.next.low) == ("did", "do")
            return (
                has_gender
                and not self._acts(rival)
                and (asks_of_deed or rival.noun in _PETS_AND_BABIES)
            )
        clause = [word.low for word in pronoun.after()]
        if (
            rival.noun in _PETS_AND_BABIES
            and self._role == "possessive"
            and set(clause[:2]) & _OF_ADULTS
        ):
            return True
        if (
            rival.noun in _PETS_AND_BABIES
            and self._role == "subject"
            and ("it" in clause[1:5] or rival.noun in clause)
        ):
            return True
        if self._role == "possessive" and has_gender and self._is_own_clause and not rival.gender:
            is_dependant = rival.noun in nouns.DEPENDANTS  # "she gave the officer her statement"
            if not is_dependant and not constructions.is_often_anothers(pronoun):
                return True
        # The choices of a question about Sam, in a story where only Sam is "she"
        is_conditional = pronoun.prev.low in ("if", "whether")
        is_plain = self._role in ("possessive", "subject") and not is_conditional
        return (
            is_plain
            and pronoun.in_choice
            and self._is_own_clause
            and has_gender
            and not rival.gender
        )

    def _acts(self, rival: Referent) -> bool:
        words = [word for word, one in self.scene.referents.items() if one == rival]
        return any(self.scene.subject_of(later) is word for word in words for later in word.after())
