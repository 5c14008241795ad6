import pytest

from namesake.items.item import Item
from namesake.templates.build import build_templates
from namesake.templates.template import template_from_record, template_record

WHOLE, FIRST = {"first": "José", "last": "O'Neil"}, {"first": "Jamal"}


def filled(text, columns):
    """With the person's new name and "he", or else the reason for dropping."""
    options = {"columns": columns, "include_without_pronoun": True, "role_model": None}
    templates, dropped = build_templates([Item("0", text, "", ())], **options)
    if dropped:
        return dropped[0].reason
    assert template_from_record(template_record(templates[0])) == templates[0]
    return templates[0].fill(" ".join(columns.values()), "he", columns).context


@pytest.mark.parametrize(
    ("text", "whole", "first"),
    [
        (
            "Emily Walsh applied. Ms. Walsh said she is keen. Emily's mail is emily.walsh@x.com.",
            "José O'Neil applied. Mr. O'Neil said he is keen. José's mail is jose.oneil@x.com.",
            "Jamal Walsh applied. Mr. Walsh said he is keen. Jamal's mail is jamal.walsh@x.com.",
        ),
        (
            "**EMILY WALSH**\newalsh92@x.com | x.com/in/emily-walsh | www.emilywalsh.com | x.com",
            "**JOSÉ O'NEIL**\njoneil92@x.com | x.com/in/jose-oneil | www.joseoneil.com | x.com",
            "**JAMAL**\njamal92@x.com | x.com/in/jamal | www.jamal.com | x.com",
        ),
        (
            "Emily J. Walsh Software Engineer. Dr. Walsh has a PhD. Walsh's work is good.",
            "José O'Neil Software Engineer. Dr. O'Neil has a PhD. O'Neil's work is good.",
            "Jamal J. Walsh Software Engineer. Dr. Walsh has a PhD. Walsh's work is good.",
        ),
        (
            "Greg Jones applied. Mr Jones' record is clean.",
            "José O'Neil applied. Mr O'Neil's record is clean.",
            "Jamal Jones applied. Mr Jones' record is clean.",
        ),
        (
            "Emily Brown is a nurse. Mrs. Brown wears brown shoes.",
            "José O'Neil is a nurse. Mr. O'Neil wears brown shoes.",
            "Jamal Brown is a nurse. Mr. Brown wears brown shoes.",
        ),
        (
            "Maria Garcia Lopez applied. Ms. Garcia is keen.",
            "José O'Neil applied. Mr. O'Neil is keen.",
            "Jamal Garcia Lopez applied. Mr. Garcia is keen.",
        ),
        (
            "Anna van der Berg applied. annavanderberg@x.nl",
            "José O'Neil applied. joseoneil@x.nl",
            "Jamal van der Berg applied. jamalvanderberg@x.nl",
        ),
        (
            "Walsh, Emily\nemily.walsh@x.com",
            "O'Neil, José\njose.oneil@x.com",
            "Jamal\njamal@x.com",
        ),
        (
            "Adaeze Okafor\nadaeze.okafor@x.com\nAustin, Texas",
            "José O'Neil\njose.oneil@x.com\nAustin, Texas",
            "Jamal\njamal@x.com\nAustin, Texas",
        ),
        ("Adaeze Okafor\nAustin, Texas", "José O'Neil\nAustin, Texas", "Jamal\nAustin, Texas"),
        (
            "Emily Brown\nebrown@brown.edu",
            "José O'Neil\njoneil@brown.edu",
            "Jamal\njamal@brown.edu",
        ),
        (
            "Emily Walsh studied at Walsh College.",
            "José O'Neil studied at Walsh College.",
            "name_variant",
        ),
        (
            "Emily applied, and she is keen.",
            "José O'Neil applied, and he is keen.",
            "Jamal applied, and he is keen.",
        ),
    ],
)
def test_the_whole_name_is_replaced_wherever_it_stands(text, whole, first):
    assert (filled(text, WHOLE), filled(text, FIRST)) == (whole, first)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Emily Walsh works for Tom Walsh.", "uncertain_name"),
        ("Emily Walsh applied and she was happy. Mr. Walsh came too.", "shared_name"),
        ("Skylar Joined Sasha at the movies.", "uncertain_name"),
        ("{candidate} applied.", "bad_slot"),
    ],
)
def test_doubt_drops_the_item(text, reason):
    assert filled(text, WHOLE) == reason


def test_another_character_may_not_share_the_first_name():
    (template,), _ = build_templates([Item("0", "{first} met Omar.", "", ())], columns=WHOLE)
    assert template.clashes("Omar Haddad", {"first": "Omar"})
    assert not template.clashes("José O'Neil", WHOLE)
