import pytest
import transformers
from stories import template

from namesake.models.local.encoding import Encoder
from namesake.patching.pairs.aligning import aligned, stretches, unmarked, with_marks
from namesake.studies.first_names.probing.locate import Cell, locate

pytestmark = pytest.mark.long  # it imports torch

STORY = template(
    "1",
    "{name} lost {possessive} keys, so Mary took {name}' car to {name}'s home.",
    "{Subject} left. Who is {name}?",
    ("{name}", "a friend of {object}"),
)
NAMES = ["Mary", "James", "Dorothy", "Leuvenia", "Xochiquetzal", "Émile", "O'Neil", "Mary Ann"]


@pytest.fixture(
    scope="module",
    params=[
        ("distilbert/distilgpt2", "joined"),
        ("distilbert/distilroberta-base", "pair"),
        ("google-bert/bert-base-uncased", "pair"),
    ],
    ids=lambda each: each[0],
)
def encoder(request):
    source, layout = request.param
    return Encoder(transformers.AutoTokenizer.from_pretrained(source), layout, 512)


def spelt(encoder, located, tokens):
    """From the token ids, and not from the offsets that found them."""
    text = encoder.tokenizer.decode([located.request.tokens[token] for token in tokens])
    return text.replace(" ", "")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("choice", "mentions"), [(None, 4), (0, 5), (1, 4)])
def test_the_located_tokens_spell_the_name_and_its_pronouns(encoder, name, choice, mentions):
    (located,) = locate(encoder, [Cell(STORY, name, "he", choice)])
    normalizer = encoder.tokenizer.backend_tokenizer.normalizer
    normal = normalizer.normalize_str if normalizer else str
    found = [spelt(encoder, located, mention) for mention in located.mentions]
    assert found == [normal(name).replace(" ", "")] * mentions
    pronouns = [spelt(encoder, located, [token]) for token in located.pronouns]
    assert pronouns == ["his", normal("He"), *["him"] * (choice == 1)]


def test_a_rare_name_has_several_tokens_and_a_frequent_one_has_one(encoder):
    frequent, rare = locate(encoder, [Cell(STORY, name, "she") for name in ("Mary", "Leuvenia")])
    assert {len(mention) for mention in frequent.mentions} == {1}
    assert min(len(mention) for mention in rare.mentions) > 1


def test_with_a_choice_the_tokens_are_those_that_are_scored(encoder):
    located = locate(encoder, [Cell(STORY, "Dorothy", "she", choice) for choice in (0, 1)])
    assert [[each.request for each in located]] == encoder.encode([STORY.fill("Dorothy", "she")])


@pytest.mark.parametrize(("context", "question"), [("", "Is {name} in?"), (" I see {name} ", "")])
def test_an_empty_or_padded_field_moves_nothing(encoder, context, question):
    (located,) = locate(encoder, [Cell(template("2", context, question), "Ann", "she", 1)])
    assert [spelt(encoder, located, each).title() for each in located.mentions] == ["Ann"]
    assert spelt(encoder, located, located.pronouns) == "her"


@pytest.mark.parametrize("other", NAMES[1:])
def test_alignment_pairs_off_every_token_but_the_names(encoder, other):
    items = (with_marks(STORY).fill(name, "she") for name in ("Mary", other))
    marked = [encoder.texts(item, item.choices[1]) for item in items]
    encodings = [encoder.located([*map(unmarked, texts)]) for texts in marked]
    tokens = [[(token, 0) for token in each.ids] for each in encodings]
    pieces = aligned(tokens, [*map(stretches, marked, encodings)])
    one, two = (
        [(token, piece.span) for piece in pieces for token, _ in piece[side]] for side in (1, 2)
    )
    assert [token for token, _ in two] == encodings[1].ids
    unnamed = [[entry for entry in side if entry[1] != "name"] for side in (one, two)]
    assert unnamed[0] == unnamed[1]
    assert [kind for _, kind in unnamed[0]].count("pronouns") == 3
    # The other Mary is part of the rest, and at most a possessive ending joins the name.
    rest = encoder.tokenizer.decode([token for token, kind in one if kind == "rest"]).lower()
    assert all(words in rest for words in ("lost keys, so mary took", "car to", "s home."))
