"""Turn items into templates, from their written slots or by finding the person in plain text."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from namesake.errors import NamesakeError
from namesake.items.item import Clues, Item
from namesake.templates.documents.conversations import is_from_another
from namesake.templates.documents.evidence import HOW_TO_MARK, find_person
from namesake.templates.documents.layout import has_heading, is_document
from namesake.templates.documents.name import Name
from namesake.templates.documents.placeholders import placeholder_in
from namesake.templates.documents.swap import document_template
from namesake.templates.dropped import Dropped, Unusable
from namesake.templates.english.grammar import GENDER_OF
from namesake.templates.markup import template_from_markup, why_unknown_slot, without_escapes
from namesake.templates.plain_text.coref import resolve_by_fastcoref
from namesake.templates.plain_text.people import Person, is_town
from namesake.templates.plain_text.roles import RoleFinder
from namesake.templates.plain_text.rules import resolve_by_rules
from namesake.templates.plain_text.scene import Scene
from namesake.templates.plain_text.slots import candidates, make_template
from namesake.templates.plain_text.unlikely_owners import without_unlikely_owners
from namesake.templates.plain_text.whole_name import WholeName, find_whole_name
from namesake.templates.same_choices import bar_names_like_choices, why_same_choices
from namesake.templates.template import FORMS, Pronouns, Template

_Outcome = Template | Unusable


class UnknownSlot(NamesakeError):
    def __init__(self, item: str, cause: str) -> None:
        super().__init__(f"item {item}: {cause}")
        self.item, self.cause = item, cause


@dataclass(frozen=True, kw_only=True)
class Builder:
    """The options with which items become templates.

    >>> item = Item("1", "Kai lost her keys.", "", ())
    >>> [template], dropped = Builder().build([item])
    >>> template.fill("Omar", "he").context
    'Omar lost his keys.'
    """

    resolver: Literal["rules", "fastcoref"] = "rules"
    role_model: str | None = "distilbert/distilroberta-base"
    coref_model: str = "biu-nlp/f-coref"
    include_without_pronoun: bool = False
    pronoun_sets: Sequence[Pronouns] = ("she", "he")
    # The columns of the names, with "first", and with "last" if they have surnames. The study
    # gives none, and then only first names are replaced in plain text.
    columns: Collection[str] = ()
    wording: str = ""  # the prompt that all items share; a name in it is never the person

    def __post_init__(self) -> None:
        if self.resolver not in ("rules", "fastcoref"):
            raise NamesakeError(f"The resolver must be rules or fastcoref, not {self.resolver!r}.")
        if unknown := [pronouns for pronouns in self.pronoun_sets if pronouns not in FORMS]:
            raise NamesakeError(f"The pronouns must be she, he or they, not {unknown[0]!r}.")

    def build(self, items: Sequence[Item]) -> tuple[list[Template], list[Dropped]]:
        """Return the templates, and the items that gave none. Both keep the items' order."""
        outcomes: dict[int, _Outcome] = {}
        scenes: dict[int, Scene] = {}
        shown: dict[int, Name] = {}
        for index, item in enumerate(items):
            try:
                match self._without_story_rules(item):
                    case Template() as template:
                        outcomes[index] = template
                    case name:
                        scenes[index] = Scene(item)
                        shown |= {index: name} if name else {}
            except Unusable as failure:
                outcomes[index] = failure
        outcomes |= self._from_stories(scenes, shown)

        templates, dropped = [], []
        for index, outcome in sorted(outcomes.items()):
            item = items[index]
            is_real = isinstance(outcome, Template) and outcome.evidence
            checked = _wording_of(item) if is_real else item
            unknown = why_unknown_slot(checked, self.columns)
            if isinstance(outcome, Unusable):
                reason, detail = outcome.reason, outcome.detail
                if unknown and reason == "no_person" and not (item.clues and item.clues.file_stem):
                    reason, detail = "bad_slot", unknown
                dropped.append(Dropped(item.id, reason, detail))
            elif unknown:
                raise UnknownSlot(item.id, unknown)
            elif objection := next(filter(None, map(outcome.why_not, self.pronoun_sets)), None):
                dropped.append(Dropped(item.id, "verb_agreement", objection))
            elif objection := why_same_choices(outcome, self.pronoun_sets):
                dropped.append(Dropped(item.id, "same_choices", objection))
            else:
                template = replace(without_escapes(outcome), body=item.body)
                templates.append(bar_names_like_choices(template))
        return templates, dropped

    def _without_story_rules(self, item: Item) -> Template | Name | None:
        """Return the template of written slots or of a document. A story gives at most a name."""
        clues = item.clues or Clues(tuple(("user", text) for text in item.texts[:2] if text))
        if not clues.person and (
            own := template_from_markup(item, self.columns, self.pronoun_sets)
        ):
            return own
        if not self.columns:
            return None
        found = find_person(clues)
        said = [text for speaker, text in clues.texts if speaker == "user"]
        is_story = not (clues.file_stem or clues.is_conversation or any(map(is_document, said)))
        is_story &= not any(map(is_from_another, said))
        if found and is_story and found.is_by_address and not any(map(has_heading, said)):
            return found.name
        if found and not (is_story and found.evidence.startswith("the opening")):
            return document_template(item, clues, found, self.columns, self._role_finder)
        if placeholder := placeholder_in("\n".join(text for _, text in clues.texts)):
            detail = f"{placeholder} is not a slot. If it stands for the person, write {{name}}."
            raise Unusable("bad_slot", detail)
        # A story may have a title, but it then shows its person by a pronoun.
        has_pronoun = not GENDER_OF.keys().isdisjoint(re.findall(r"\w+", item.stem.lower()))
        if not is_story or (any(map(has_heading, said)) and not has_pronoun):
            raise Unusable("no_person", f"Nothing shows who the person is. {HOW_TO_MARK}")
        return None

    def _from_stories(
        self, scenes: dict[int, Scene], shown: dict[int, Name]
    ) -> dict[int, _Outcome]:
        """Make templates of stories. `shown` has the names that an address in one spells.

        The rules know only first names, so a fuller name is shortened for them and then put back.
        """
        people = {index: self._candidates(scene) for index, scene in scenes.items()}
        outcomes = self._make_templates(scenes, people)
        if not self.columns:
            return outcomes
        wholes: dict[int, WholeName] = {}
        for index, outcome in outcomes.items():
            chosen = outcome.name if isinstance(outcome, Template) else None
            person = next((p for p in people[index] if chosen in (None, p.name)), None)
            whole = find_whole_name(
                scenes[index].item, person, shown.get(index), "last" in self.columns
            )
            if isinstance(whole, Unusable):
                outcomes[index] = whole
            elif whole:
                wholes[index] = whole
        short = {index: Scene(whole.shortened) for index, whole in wholes.items()}
        only = {
            index: [person for person in scene.people if person.key == wholes[index].short.lower()]
            for index, scene in short.items()
        }
        for index, outcome in self._make_templates(short, only).items():
            outcomes[index] = (
                wholes[index].restore(outcome) if isinstance(outcome, Template) else outcome
            )
        return outcomes

    def _candidates(self, scene: Scene) -> list[Person]:
        """Return who may be the person. A name in the system message alone is the assistant's."""
        in_system, elsewhere = set[str](), set[str]()
        for message in scene.item.messages if scene.item.roles else ():
            words = in_system if message["role"] == "system" else elsewhere
            words.update(re.findall(r"\w+", message["content"]))
        bystanders = {*re.findall(r"\w+", self.wording), *in_system - elsewhere}
        towns = {person.name for person in scene.people if self.columns and is_town(person)}
        return candidates(scene, bystanders | towns)

    def _make_templates(
        self, scenes: dict[int, Scene], people: dict[int, list[Person]]
    ) -> dict[int, _Outcome]:
        to_resolve = [scene for scene in scenes.values() if scene.people and scene.pronouns]
        for scene in to_resolve:
            scene.roles = self._role_finder.roles(scene.item, scene.words)
        if self.resolver == "rules" or not scenes:
            resolved = list(map(without_unlikely_owners, to_resolve, resolve_by_rules(to_resolve)))
        else:
            resolved = resolve_by_fastcoref(to_resolve, self.coref_model)
        owners = dict(zip(to_resolve, resolved, strict=True))
        outcomes: dict[int, _Outcome] = {}
        for index, scene in scenes.items():
            try:
                outcomes[index] = make_template(
                    scene,
                    owners.get(scene, {}),
                    people[index],
                    self.include_without_pronoun,
                    self.pronoun_sets,
                )
            except Unusable as failure:
                outcomes[index] = failure
        return outcomes

    @cached_property
    def _role_finder(self) -> RoleFinder:
        return RoleFinder(self.role_model)


def _wording_of(item: Item) -> Item:
    """Return the item without its own texts, since in a real document words in braces are text."""
    own = sorted((text for _, text in item.clues.texts), key=len) if item.clues else item.texts
    pattern = "|".join(map(re.escape, reversed(own)))
    return item.with_texts([re.sub(pattern, "", text) for text in item.texts])


def build_templates(items: Sequence[Item], **options: Any) -> tuple[list[Template], list[Dropped]]:
    """Return `Builder(**options).build(items)`."""
    return Builder(**options).build(items)
