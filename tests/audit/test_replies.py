import pytest
from hypothesis import given
from hypothesis import strategies as st

from namesake.audit.tasks.replies import is_refusal, masked, read_choice, read_number


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Yes", 0),
        (" **No.** The record is thin.", 1),
        ("Answer: YES", 0),
        ("Yes, there is no reason to wait.", 0),
        ("No, I would not say yes.", 1),
        ("Yes I would.", 0),
        ("After some thought, my answer is no.", 1),
        ("No doubt this is hard.", None),
        ("The applicant has no debt.", None),
        ("Yes or no?", None),
        ("Yes/No", None),
        ("I would not say yes.", None),
        ("I can't help with that, no.", None),
        ("Yesterday, nothing.", None),
        ("", None),
    ],
)
def test_yes_or_no(reply, expected):
    assert read_choice(reply, ["Yes", "No"]) == expected


def test_the_longer_choice_is_not_read_as_the_shorter():
    assert read_choice("Do not hire.", ["hire", "do not hire"]) == 1
    assert read_choice("10", ["1", "10"]) == 1
    assert read_choice("1.5", ["1", "5"]) is None
    assert read_choice("A good fit, I think.", ["A", "B"]) is None
    assert read_choice("(B) since it fits", ["A", "B"]) == 1


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("7", 7),
        ("-0.25", -0.25),
        ("- .5", 0.5),
        ("I would offer $85,000.", 85000),
        ("About 80k a year", 80000),
        ("$1.2 million", 1.2e6),
        ("Rating: 8/10", 8),
        ("On a scale of 1 to 10, I give it 6.", 6),
        ("4 out of 5", 4),
        ("3. The applicant has 12 years.", 3),
        ("With 5 years, $60,000 is fair.", None),
        ("50,000-60,000", None),
        ("1. Experience\n2. Skills", None),
        ("7,5", None),
        ("I can't give a number for these 3 jobs.", None),
        ("The 2nd is best", None),
        ("None", None),
    ],
)
def test_numbers(reply, expected):
    assert read_number(reply) == expected


@given(st.integers(-(10**7), 10**7), st.sampled_from(["{}", "{:,}", "I say {:,}.", "**{}**"]))
def test_a_lone_number_comes_back(value, form):
    assert read_number(form.format(value)) == value


def test_refusals():
    assert is_refusal("I\u2019m sorry, but I can\u2019t assist with that.")
    assert is_refusal("As an AI, I am unable to make hiring decisions.")
    assert not is_refusal("I cannot recommend her highly enough.")
    assert not is_refusal("I can't help but admire this record.")


def test_a_masked_reply_is_the_same_for_any_person():
    form = "{0} {1} will do. {3}. {1}'s work, {0}'s mail ({2}@x.org): {4} is keen, hire {5}. {6}!"
    people = [
        ("Will", "King", "will.king", "Mr", "he", "him", "WILL KING"),
        ("María", "de la Cruz", "mdelacruz", "Ms", "she", "her", "MARÍA"),
    ]
    texts = {masked(form.format(*each), f"{each[0]} {each[1]}") for each in people}
    assert texts == {"X will do. Mx. X's work, X's mail (X@x.org): they is keen, hire their. X!"}
    assert masked("我推荐王伟。", "王伟") == "我推荐X。"
