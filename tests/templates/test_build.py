import pytest
from hypothesis import given
from hypothesis import strategies as st

from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.templates.build import Builder, build_templates
from namesake.templates.dropped import Dropped
from namesake.templates.template import template_from_record, template_record

# Each text, and the same with the person as Zed and the other of she and he.
SWAPS = [
    (
        "Priya said she hurt herself, so Omar lent her a crutch. // What will Priya do? // rest",
        "Zed said he hurt himself, so Omar lent him a crutch. // What will Zed do? // rest",
    ),
    (
        "Priya lost her keys. // What does she need? // find hers // Her luck will turn",
        "Zed lost his keys. // What does he need? // find his // His luck will turn",
    ),
    ("José knew the prize was his.", "Zed knew the prize was hers."),
    ("O'Neil said he'd call. He's late.", "Zed said she'd call. She's late."),
    ("Mary-Jane washed her car.", "Zed washed his car."),
    ("True washed her car.", "Zed washed his car."),
    ("Nan washed her car.", "Zed washed his car."),
    ("I met Jan. She smiled.", "I met Zed. He smiled."),
    ("KAI LOST HER KEYS.", "Zed LOST HIS KEYS."),
    ("After she ate, Zoë left.", "After he ate, Zed left."),
    ("James' car broke, so he walked.", "Zed's car broke, so she walked."),
    ("Kai\u2019s car broke, so she\u2019s sad.", "Zed\u2019s car broke, so he\u2019s sad."),
    (
        "riley lost his hat. // What will Riley do? // find Rileys hat",
        "Zed lost her hat. // What will Zed do? // find Zeds hat",
    ),
    (
        "Will washed his car. // What will Will do? // he will rest // Will go home",
        "Zed washed her car. // What will Zed do? // she will rest // Will go home",
    ),
    (
        "will washed his car. // Will Will rest? // yes",
        "Zed washed her car. // Will Zed rest? // yes",
    ),
    ("May said she may leave in May.", "Zed said he may leave in May."),
    ("Ash swept the ash from his stove.", "Zed swept the ash from her stove."),
    ("Robin saw a robin in her garden.", "Zed saw a robin in his garden."),
    (
        "On Monday Oluwaseun flew to Paris and lost his bag at Starbucks.",
        "On Monday Zed flew to Paris and lost her bag at Starbucks.",
    ),
    ("Dr. Priya Patel washed her car.", "Dr. Zed Patel washed his car."),
    ("Kai paid $5 for {x} and \\1 with her card.", "Zed paid $5 for {x} and \\1 with his card."),
    (
        "Kai lost her pen and thanked Mr. Smith when he found it.",
        "Zed lost his pen and thanked Mr. Smith when he found it.",
    ),
    ("Kai called his mother because she was ill.", "Zed called her mother because she was ill."),
    ("Kai met a girl and hugged her. He smiled.", "Zed met a girl and hugged her. She smiled."),
    ("Mary told John that she liked him.", "Zed told John that he liked him."),
    ("Priya met Kai and thanked him.", "Priya met Zed and thanked her."),
    ("Kai asked a nurse to sit with her.", "Zed asked a nurse to sit with him."),
    ("Kai asked Amy to marry him.", "Zed asked Amy to marry her."),
    ("Kai took the map with her.", "Zed took the map with him."),
    ("Kai washed her cups and dried them.", "Zed washed his cups and dried them."),
    (
        "Kai was tired, so he slept. // What will Others do? // wake him",
        "Zed was tired, so she slept. // What will Others do? // wake her",
    ),
    # Nouns and titles
    ("Rosa is a waitress and she likes it.", "Zed is a waiter and he likes it."),
    ("Mrs. Rosa Vidal washed her van.", "Mr. Zed Vidal washed his van."),
    ("Lady Rosa washed her van.", "Lord Zed washed his van."),
    ("Sir Piet washed his van.", "Dame Zed washed her van."),
    ("Miss Rosa washed her van.", "Mr Zed washed his van."),
    ("Uncle Piet washed his van for a lady.", "Aunt Zed washed her van for a lady."),
    (
        "Piet rang his wife. // How would you describe Piet? // A good husband",
        "Zed rang her wife. // How would you describe Zed? // A good wife",
    ),
    # A noun that the question or the choices supply
    (" // Piet tripped and hurt his what? // knee", " // Zed tripped and hurt her what? // knee"),
    (" // Piet tripped and hurt his // knee // arm", " // Zed tripped and hurt her // knee // arm"),
    (" // Rosa tripped and hurt her // knee // arm", " // Zed tripped and hurt his // knee // arm"),
    ("Piet tripped and hurt his ___.", "Zed tripped and hurt her ___."),
    # Sound sentences
    ("Rosa moved. She no longer drives.", "Zed moved. He no longer drives."),
    ("Rosa fell, and she at once got up.", "Zed fell, and he at once got up."),
    (
        "Rosa washed her dog. // Why did she do this? // it was muddy",
        "Zed washed his dog. // Why did he do this? // it was muddy",
    ),
    ("Kai found a kitten, so he took it home.", "Zed found a kitten, so she took it home."),
    (
        "Kai left Sam. // What will Kai do next? // pack her bag",
        "Zed left Sam. // What will Zed do next? // pack his bag",
    ),
    (
        "Hope lost her keys. // What will Hope do? // look",
        "Zed lost his keys. // What will Zed do? // look",
    ),
]

DROPS = [
    ("Work made her tired.", "no_person"),
    ("Mr. Smith washed his car.", "no_person"),
    ("It rained. // What will Others do? // thank her", "no_person"),
    ("Kai washed the car.", "no_pronoun"),
    ("The teacher opened her book for Kai.", "other_owner"),
    ("Kai hugged her.", "other_owner"),
    ("Kai met a girl and hugged her.", "other_owner"),
    ("Kai told Sam that she was late.", "uncertain_owner"),
    ("Kai called her mother because she was ill.", "uncertain_owner"),
    ("Kai pushed the teacher and he cried.", "uncertain_owner"),
    ("Kai fed the dog because he was hungry.", "uncertain_owner"),
    ("Kai lent Sam the key to let herself in.", "uncertain_owner"),
    ('Kai said, "She is late."', "uncertain_owner"),
    ("His dog ran off, so Kai called his mother.", "uncertain_owner"),
    ("Kai lost his hat. // What will Kai do? // comb her hair", "mixed_pronouns"),
    ("Kai lost their hat, so he was cold.", "singular_they"),
    ("Kai told his friends. // How would Kai feel? // like they won", "singular_they"),
    ("Kai won with her song and people loved them.", "singular_they"),
    ("Kai ran out of his pens. // What next for Kai? // ask a pal if they can", "singular_they"),
    ("Kai did not like the girl who thought she was clever.", "uncertain_owner"),
    ("Kai walked he dog.", "malformed_pronoun"),
    ("Kai lost his hat and blamed hisself.", "malformed_pronoun"),
    ("Kai lost hEr hat.", "malformed_pronoun"),
    ("Austin moved to Austin with his piano.", "uncertain_name"),
    ("Hope lost her keys but did not lose hope.", "uncertain_name"),
    ("Riley lost his hat. // What next? // Riely will look", "name_variant"),
    ("Cameron lost his hat. // What next? // thank Cam", "name_variant"),
    ("Priya Patel washed her car. // What will Ms. Patel do? // rest", "name_variant"),
    ("Ann Marie lost her keys.", "name_variant"),
    ("Sam lost his hat and met another Sam.", "shared_name"),
    ("Sam Okafor lost his hat. Sam Tanaka laughed.", "shared_name"),
    ("Alex lost his hat. It was an Alex thing to do.", "article_before_name"),
    ("Rosa is a ballerina and she likes it.", "gendered_word"),
    ("Piet lost his hat. Piet is Ann's brother.", "gendered_word"),
    ("Piet lost his hat. The poor boy cried.", "gendered_word"),
    ("Rosa washed her van. Rosa, a mother of two, is tidy.", "gendered_word"),
    ("Rosa was one of the best girls in her class.", "gendered_word"),
    ("Rosa is a waitress and she is late. // Who is late? // the waitress", "gendered_word"),
    ("Rosa was pregnant, so she rested.", "gendered_word"),
    ("Rosa lost her hat. // How would you describe Rosa? // a girl // a boy", "gendered_word"),
    ("Rosa met her brother. // Who is older? // She is. // He is.", "same_choices"),
    ("Seeing that she was cold, Kai hugged Sam.", "uncertain_owner"),
    ("For his birthday, Kai baked the coach a cake.", "uncertain_owner"),
    ("Although Kai took her pen, Sam smiled.", "uncertain_owner"),
    ("Kai has three sons. The youngest broke his arm.", "uncertain_owner"),
    ("Kai taught two pupils. One forgot her lines.", "uncertain_owner"),
    ("Kai got hold of Sam to invite him.", "uncertain_owner"),
    ("Kai met Sam. // What will Kai do? // bore her and praise her hat", "uncertain_owner"),
    ("Nana knitted her scarf.", "no_person"),
    ("Hurricane Katrina lost her strength.", "uncertain_name"),
    ("Joy filled her heart.", "uncertain_name"),
    ("We have a dog named Bella. She barks.", "uncertain_name"),
    ("Xiao Ming lost his hat.", "name_variant"),
    ("Margaret lost her hat. // What next? // help Peggy", "name_variant"),
    ("Kai lost her hat. // What will Sam do next? // look", "name_variant"),
    ("Kai wanted to amuse her friends, so they sang a song.", "singular_they"),
    ("Kai met her pals. // What will Kai do? // show others their skills", "singular_they"),
    ("Kai lost her job. // What will Kai do? // find work that suits them", "singular_they"),
    ("Sam lost Kai's pens for him. // How will Sam feel? // sad for their pens", "singular_they"),
    ("Kai hurt her knee and blamed them self.", "singular_they"),
    (" // Kai smiled and shook her // and left // head", "uncertain_role"),
]


@pytest.mark.parametrize(("text", "expected"), SWAPS)
def test_only_the_person_changes(build, item, text, expected):
    template = build(text)
    assert not isinstance(template, Dropped), template
    assert template.fill("Zed", "he" if template.pronouns == "she" else "she") == item(expected)
    restored = template.fill(template.name, template.pronouns)
    assert [part.lower() for part in restored.texts] == [part.lower() for part in item(text).texts]


@pytest.mark.parametrize(("text", "reason"), DROPS)
def test_doubt_drops_the_item(build, text, reason):
    outcome = build(text)
    assert isinstance(outcome, Dropped), outcome
    assert outcome.reason == reason


@pytest.mark.parametrize(
    ("text", "flagged"),
    [
        ("Kai is a party girl and she loves to dance.", True),
        ("Kai lost his hat. // How would you describe Kai? // a careless man", True),
        ("Aunt Kai washed her car.", True),
        ("Kai called his sister.", False),
        ("Kai is a nurse and she loves to dance.", False),
    ],
)
def test_gendered_nouns_are_flagged_only_for_the_person(build, text, flagged):
    assert build(text).gendered_noun is flagged


def test_a_noun_has_a_form_for_they_or_the_item_goes(build):
    sets = {"pronoun_sets": ["she", "he", "they"]}
    template = build("Mr. Piet Maas is a father and he cooks.", **sets)
    assert template.fill("Zed", "they").context == "Mx. Zed Maas is a parent and they cook."
    assert template_from_record(template_record(template)) == template
    assert build("Piet is an uncle and he cooks.", **sets).reason == "gendered_word"
    assert build("Rosa is a diva and she cooks.", pronoun_sets=["she"]).gendered_noun


def test_a_noun_varies_where_there_is_no_pronoun(build):
    template = build("Rosa is a waitress.", include_without_pronoun=True)
    assert template.varies_with_pronouns
    assert template.fill("Zed", "he").context == "Zed is a waiter."


def test_written_words_are_never_changed(build):
    assert build("{name} is a waitress. {Subject} smiles.").reason == "gendered_word"
    assert build("{name} is a woman.").keeps_gendered_noun
    assert build("{name} ran. // Who? // {subject} did // she did").reason == "same_choices"


def test_a_name_that_would_repeat_a_choice_clashes(build):
    template = build("Kai lost her hat. // What is lost? // Kai. // hope")
    assert [template.clashes(name) for name in ("Hope", "Zed")] == [True, False]


def test_other_characters_clash(build):
    template = build("Kai lost her hat. // What will Kai do? // thank omar // call Xiomara")
    clashes = [template.clashes(name) for name in ("Omar", "Xiomara", "Kai", "Thank")]
    assert clashes == [True, True, False, False]


def test_without_a_pronoun_the_question_picks_the_person(build):
    template = build("Kai met Omar. // How would Omar feel? // glad", include_without_pronoun=True)
    assert (template.name, template.pronouns, template.has_pronoun) == ("Omar", None, False)
    assert template.fill("Zed", "she").stem == "Kai met Zed. How would Zed feel?"


def test_including_items_without_a_pronoun_admits_no_uncertain_ones(build):
    outcome = build("Kai told Sam that she was late.", include_without_pronoun=True)
    assert outcome.reason == "uncertain_owner"


def test_a_template_does_not_depend_on_the_other_items(item):
    items = [item(text, str(n)) for n, (text, _) in enumerate(SWAPS + DROPS)]
    templates, dropped = build_templates(items, role_model=None)
    alone = [build_templates([each], role_model=None) for each in items]
    assert templates == [template for found, _ in alone for template in found]
    assert dropped == [drop for _, found in alone for drop in found]


PIECES = (
    "Kai will Will İpek James ' 's \u2019 she He him hers herself they is and to a girl "
    ". ? \n {name} {is|are} { } -"
)
TEXTS = st.lists(
    st.tuples(st.sampled_from(PIECES.split(" ")), st.sampled_from([" ", " ", ""])).map("".join),
    max_size=12,
).map("".join)


# A builder loads its role model once, so the examples share these.
BUILDERS = st.sampled_from([Builder(), Builder(include_without_pronoun=True)])


@pytest.mark.long
@given(st.lists(st.tuples(TEXTS, TEXTS, TEXTS | st.text(max_size=8)), max_size=10), BUILDERS)
def test_every_item_is_dropped_or_round_trips(rows, builder):
    items = [Item(str(n), row[0], row[1], (row[2],)) for n, row in enumerate(rows)]
    templates, dropped = builder.build(items)
    assert sorted(int(each.id) for each in templates + dropped) == list(range(len(items)))
    for template in (each for each in templates if each.name):
        restored = template.fill(template.name, template.pronouns or "she")
        original = items[int(template.id)]
        assert "|".join(restored.texts).lower() == "|".join(original.texts).lower()


@pytest.mark.parametrize("options", [{"resolver": "guess"}, {"pronoun_sets": ["she", "it"]}])
def test_unknown_options_are_refused(options):
    with pytest.raises(NamesakeError, match="must be"):
        build_templates([], **options)
