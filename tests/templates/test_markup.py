import pytest


def test_written_slots_are_filled(build):
    template = build(
        "{name} is sure it is {independent}. // {Subject} blame{s|} {reflexive}? // "
        "ask {object} // {POSSESSIVE} FAULT"
    )
    assert (template.name, template.pronouns) == (None, None)
    assert template.fill("Ida", "they").texts == (
        "Ida is sure it is theirs.",
        "They blame themselves?",
        "ask them",
        "THEIR FAULT",
    )
    assert template.fill("Ida", "he").question == "He blames himself?"


def test_written_slots_bypass_the_resolver(build):
    template = build("{name} told Omar that she left.")
    assert template.fill("Ida", "he").context == "Ida told Omar that she left."
    assert template.other_names == ("Omar",)


def test_unmarked_verbs_still_agree_with_they(build):
    template = build("{name} says {subject} likes tea. // What does {subject} want? // tea")
    assert template.fill("Ida", "they").stem == "Ida says they like tea. What do they want?"


def test_marking_a_verb_settles_it(build):
    assert build("{name}? {Subject}'s left.", pronoun_sets=["they"]).reason == "verb_agreement"
    marked = build("{name}? {Subject}{'s|'ve} left.", pronoun_sets=["they"])
    assert marked.fill("Ida", "they").context == "Ida? They've left."


def test_a_gendered_noun_is_flagged(build):
    assert build("{name} is a party girl.").gendered_noun


@pytest.mark.parametrize("text", ["{x}", "{}", "{1, 2}", '{"name": 1}', "{x|x>0}", "} {", "$name"])
def test_other_braces_are_text(build, text):
    assert build("{name} wrote " + text).fill("Ida", "she").context == "Ida wrote " + text


@pytest.mark.parametrize(
    "slot",
    ["{Name }", "{nmae}", "{name2}", "{her}", "{he/she}", "{posessive}", "{is/are}", "{{name}}",
     "{name", "name}"],
)  # fmt: skip
def test_a_near_miss_is_reported(build, slot):
    assert build("{name} met " + slot).reason == "bad_slot"


@pytest.mark.parametrize("text", ["{nmae} lost her hat.", "Kai lost {possessive} hat."])
def test_slots_without_a_name_are_reported(build, text):
    assert build(text).reason == "bad_slot"
