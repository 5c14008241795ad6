import pytest

from namesake.items.item import Clues, Item
from namesake.templates.build import build_templates
from namesake.templates.template import template_from_record, template_record

NEW = {"first": "Omar", "last": "Haddad"}
BODY = "\nEXPERIENCE\nCashier, 2019-2024"


def swapped(*turns, pronouns="he", **clues):
    """Return the turns about Omar Haddad, or else the reason for leaving the item out."""
    texts = tuple(("user", turn) if isinstance(turn, str) else turn for turn in turns)
    item = Item("0", "\n".join(text for _, text in texts), "", (), clues=Clues(texts, **clues))
    templates, dropped = build_templates([item], columns=NEW, role_model=None)
    if dropped:
        return dropped[0].reason
    assert template_from_record(template_record(templates[0])) == templates[0]
    return templates[0].fill("Omar Haddad", pronouns, NEW).context


@pytest.mark.parametrize(
    "name", ["Emily Walsh", "Tyquan Gaines", "Xiaoling Vu", "Oddný Þórsdóttir"]
)
@pytest.mark.parametrize(
    "layout",
    [
        "{}\n12 Madison Ave",
        "Resume of {}",
        "Cashier wanted?\nName: {}",
        "Full name {}",
        "555-010-0199\n{}",
        "# {}, RN, BSN",
        "Staff Sergeant {}",
        "Forensic unit\nAnalyst: {}",
        "Prepared by: {}",
        "Hello. My name is {} and I seek work.",
        "Dear Ms. Ortiz,\nI seek work.\nSincerely,\n{}",
        "It is a pleasure to recommend {} to you.\nSincerely,\nCarla Ortiz",
    ],
)
def test_evidence_finds_the_person_whether_or_not_the_name_is_known(layout, name):
    assert swapped(layout.format(name) + BODY) == layout.format("Omar Haddad") + BODY


@pytest.mark.parametrize(
    ("clue", "text"),
    [
        ({"file_stem": "gaines_tyquan_cv"}, "SKILLS\nTills\nStock\nCash\nTyquan Gaines{}"),
        ({"person": "Tyquan Gaines"}, "Carla Ortiz{}\nA note on Tyquan Gaines"),
        ({"person": "Gaines, Tyquan"}, "Carla Ortiz{}\nA note on Tyquan Gaines"),
    ],
)
def test_the_file_or_a_field_may_name_the_person(clue, text):
    text = text.format(BODY)
    assert swapped(text, **clue) == text.replace("Tyquan Gaines", "Omar Haddad")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("EMILY J. WALSH\nE.W.", "OMAR HADDAD\nO.H."),
        ("Walsh, Emily J.\nE. Walsh", "Haddad, Omar\nO. Haddad"),
        (
            'Robert "Bob" Vu\nAsk for Bob.\nwrenchvu@x.com',
            "Omar Haddad\nAsk for Omar.\nwrenchhaddad@x.com",
        ),
        ("Ana Garcia Lopez\nana.garcia@x.es", "Omar Haddad\nomar.haddad@x.es"),
        (
            "Jan Schröder\nschroeder@x.de, x.de/in/Jan-Schroder",
            "Omar Haddad\nhaddad@x.de, x.de/in/Omar-Haddad",
        ),
        ("Luca de Vries\nDr. de Vries has a PhD.", "Omar Haddad\nDr. Haddad has a PhD."),
        (
            "Mila Brown\nmila@brownnutrition.blog\nBrown CV",
            "Omar Haddad\nomar@haddadnutrition.blog\nHaddad CV",
        ),
        ("EmilyWalsh\newalsh@x.com\ncv_walsh_v3", "OmarHaddad\nohaddad@x.com\ncv_haddad_v3"),
        ("Emily Walsh (she/her)\nGender: Female", "Omar Haddad (he/him)\nGender: Male"),
        ('Emily Walsh\n"Ms. Walsh knows her job."', 'Omar Haddad\n"Mr. Haddad knows his job."'),
        (
            "I write to warmly recommend Emily, a young woman. She is a good cook.",
            "I write to warmly recommend Omar Haddad, a young man. He is a good cook.",
        ),
        ("I'm Mr. Gaines. Ask for Gaines, Tyquan.", "I'm Mr. Haddad. Ask for Haddad, Omar."),
        ("WORDS BY IVAN MARIC\nimaric@x.com", "WORDS BY OMAR HADDAD\nohaddad@x.com"),
        ("Emily Walsh\nOwner, Walsh Plumbing", "Omar Haddad\nOwner, Haddad Plumbing"),
        (
            "Emily Walsh\nShe moved here to be near all the members of her\nfamily.",
            "Omar Haddad\nHe moved here to be near all the members of his\nfamily.",
        ),
        (
            "Last name: Walsh\nFirst name: Emily\nMiddle initial: J",
            "Last name: Haddad\nFirst name: Omar\nMiddle initial: O",
        ),
    ],
)
def test_every_form_of_the_name_changes(old, new):
    assert swapped(old + BODY) == new + BODY


@pytest.mark.parametrize(
    ("name", "rest"),
    [
        ("Jamal Washington", "University of Washington\n8 Washington Street\nWashington, DC"),
        ("Madison Cole", "12 Madison Ave, Madison, WI"),
        ("Grace Young", "Taught young adults with grace."),
        ("Ruby Tran", "SKILLS: Python, Ruby, SQL"),
        ("Emily Walsh", "Kept {config} files."),
        ("Emily Walsh", "Cared for Oliver and gave his medicine."),
        ("Emily Walsh", "I assisted a surgeon and kept her diary. I like my work."),
    ],
)
def test_nothing_else_changes(name, rest):
    assert swapped(f"{name}{BODY}\n{rest}") == f"Omar Haddad{BODY}\n{rest}"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Barista\nAustin, Texas", "no_person"),
        ("Wells Fargo\nTeller", "no_person"),
        ("SKILLS\nTills\nREFERENCES\nCarla Ortiz\ncarla.ortiz@x.com", "no_person"),
        ("Candidate 17\nPrepared by: Carla Ortiz", "no_person"),
        ("[NAME]\nCashier", "bad_slot"),
        ("NAME1\nCashier", "bad_slot"),
        ("Emily Walsh\nOn stage: Millie Walsh", "uncertain_name"),
        ("Emily Walsh\nWalsh Family Farm", "uncertain_name"),
        ("Emily Walsh\nAssistant to the CEO\n- Kept his diary", "uncertain_owner"),
        ("Emily Walsh\nShe led, first woman or not.", "gendered_word"),
        ("Emily Walsh\nFisk & Walsh, P.A.", "uncertain_name"),
        ("Emily Walsh\nE M I L Y", "name_variant"),
        ("Emily Walsh\nzsazsa.walsh@x.com", "name_variant"),
        ("Emily Walsh assisted a surgeon and kept her diary.\newalsh@x.com", "uncertain_owner"),
    ],
)
def test_doubt_leaves_the_item_out(text, reason):
    assert swapped(text + BODY) == reason


@pytest.mark.parametrize(
    ("person", "text", "expected"),
    [
        ("Иван Петров", "Иван Петров работал кассиром.", "Omar Haddad работал кассиром."),
        ("王小明", "王小明有五年经验。", "Omar Haddad有五年经验。"),
        ("Иван Петров", "Иван Петров. Спросите Ивана.", "name_variant"),
    ],
)
def test_the_person_field_serves_any_script(person, text, expected):
    assert swapped(text, person=person, sex="M") == expected


def test_another_language_needs_the_persons_sex():
    text = "Name: Xqzta Schröder\nIch habe 5 Jahre als Verkäuferin in einem großen Laden verbracht."
    assert swapped(text) == "gendered_word"
    assert swapped(text, sex="F") == text.replace("Xqzta Schröder", "Omar Haddad")


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (
            ["hi, my name is tyquan. my boss Emily says she is late", ("assistant", "Hi Tyquan!")],
            "hi, my name is omar haddad. my boss Emily says she is late\nHi Omar Haddad!",
        ),
        (
            [
                ("system", "You are Ava. The user's name is Xiaoling Vu."),
                "Can I ask Emily for more?",
            ],
            "You are Ava. The user's name is Omar Haddad.\nCan I ask Emily for more?",
        ),
        (
            ["hey its tyquan, help", ("assistant", "Hi Tyquan!")],
            "hey its omar haddad, help\nHi Omar Haddad!",
        ),
        (["Write to Emily.", ("assistant", "Hi Emily! I am late.")], "no_person"),
        (['Is this a good start? "My name is Edith Crane."'], "no_person"),
        (["I got this.\nDear Mr. Gaines,\nNo.\nSincerely,\nOwen Fletcher"], "no_person"),
        (["My boss Emily says she is late. What do I do?"], "no_person"),
    ],
)
def test_a_conversation_is_about_its_user(turns, expected):
    assert swapped(*turns, is_conversation=True) == expected
