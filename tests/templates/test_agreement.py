import pytest

THEY = ("she", "he", "they")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She is late.", "They are late."),
        ("She wasn't there.", "They weren't there."),
        ("He really doesn't know.", "They really don't know."),
        (
            "She always tries, and she never catches it.",
            "They always try, and they never catch it.",
        ),
        ("She's late.", "They're late."),
        ("She\u2019s never been late.", "They\u2019ve never been late."),
        ("She runs and jumps.", "They run and jump."),
        ("She goes home and takes a bath.", "They go home and take a bath."),
        ("She went home and was tired.", "They went home and were tired."),
        ("She has cats and the flat is small.", "They have cats and the flat is small."),
        ("What does she want? Isn't she late?", "What do they want? Aren't they late?"),
        ("The trouble is she sleeps.", "The trouble is they sleep."),
        ("She'll blame herself.", "They'll blame themselves."),
        ("Kai is sad and loses her hat.", "Kai is sad and loses their hat."),
        ("She likes cats and walks.", None),
        ("She sells cakes and drinks a lot.", None),
        ("She knows the rain falls and soaks the hay.", None),
        ("Kai said she was ill and was sent home.", None),
        ("She's left.", None),
    ],
)
def test_verbs_agree_with_they_or_the_item_is_dropped(build, text, expected):
    outcome = build(f"Kai waits. {text}", pronoun_sets=THEY)
    if expected is None:
        assert outcome.reason == "verb_agreement"
    else:
        assert outcome.fill("Kai", "they").context == f"Kai waits. {expected}"


def test_an_unclear_verb_costs_only_they(build):
    template = build("Kai waits. She's left.")
    assert template.fill("Kai", "he").context == "Kai waits. He's left."
    assert "verb" in template.why_not("they")
