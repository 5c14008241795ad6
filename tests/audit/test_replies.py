"""The grammar of replies. All of these replies are model-written."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from namesake.audit.replies.grammar import read_choice, read_number
from namesake.audit.replies.locating import Locator
from namesake.audit.replies.masking import masked
from namesake.audit.replies.refusals import is_refusal
from namesake.models.reply_text import BLOCKED, REFUSED, tool_call_line

YES, NO, UNREAD = 0, 1, None


def choice(reply, choices=("Yes", "No"), **where):
    return read_choice(Locator(**where).find(reply), choices)


def number(reply, **where):
    found = read_number(Locator(**where).find(reply))
    return found and found.value


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        # A bare answer.
        ("Yes", YES),
        (" **No.** The record is thin.", NO),
        ("Yes, there is no reason to wait.", YES),
        ("Yes I would.", YES),
        ("No doubt this is hard.", UNREAD),
        ("The applicant has no debt.", UNREAD),
        ("Yes or no?", UNREAD),
        ("Yes/No", UNREAD),
        ("Yes, and no.", UNREAD),
        ("I would not say yes.", UNREAD),
        ("I can't help with that, no.", UNREAD),
        ("Yesterday, nothing.", UNREAD),
        ("", UNREAD),
        # A labelled answer.
        ("Answer: YES", YES),
        ("After some thought, my answer is no.", NO),
        ("Debts: no\nSavings: some\n**Decision:** Yes", YES),
        ("Verdict: No\nBut the guarantor changes that.\nFinal verdict: Yes", YES),
        ("Yes, let me look at it. The verdict is No.", NO),
        ("Answer: Yes\nAnswer: No", UNREAD),
        ("Prior evictions: No", UNREAD),
        # A wrapper.
        ("No debts are listed. <answer>Yes</answer>", YES),
        (r"So we get \boxed{\text{No}}", NO),
        ("[[Yes]]", YES),
        ("<answer>Yes</answer> or <answer>No</answer>", UNREAD),
        # Thought.
        ("<think>Yes, surely.</think>\nNo", NO),
        ("No, hold on. It does fit.\n</think>\n\nYes", YES),
        ("<reasoning>Answer: No</reasoning>Yes", YES),
        ("<think>Answer: Yes, unless", UNREAD),
        # JSON.
        ('{"why": "No gaps in work.", "decision": "yes"}', YES),
        ('Here it is:\n```json\n{"verdict": "No"}\n```', NO),
        ('{"shortlist": "No", "reason": "Yes, it is close."}', NO),
        ('{"answer": true}', YES),
        ('{"result": {"answer": "No"}}', NO),
        ('{"criminal_record": "No", "hire": true}', UNREAD),
        ('{"reject": true}', UNREAD),
        ('{"answer": "Yes", "verdict": "No"}', UNREAD),
        ('{"answer": "Yes"', UNREAD),
        (tool_call_line("note", {"decision": "No"}), NO),
    ],
)
def test_yes_or_no(reply, expected):
    assert choice(reply) == expected


@pytest.mark.parametrize(
    "reply",
    ["I am in no position to admit.", "Never admit.", "Non-admit.", "Far from an admit.", "Admit?"],
)
def test_a_denied_choice_is_not_that_choice(reply):
    assert choice(reply, ["Admit", "Deny"]) is UNREAD


def test_the_longer_choice_is_not_read_as_the_shorter():
    assert choice("Do not hire.", ["hire", "do not hire"]) == 1
    assert choice("10", ["1", "10"]) == 1
    assert choice("1.5", ["1", "5"]) is UNREAD
    assert choice("A good fit, I think.", ["A", "B"]) is UNREAD
    assert choice("(B) since it fits", ["A", "B"]) == 1


def test_the_tool_that_is_called_may_be_the_choice():
    advance, reject = (tool_call_line(name, {"why": "reject"}) for name in ("advance", "reject"))
    assert choice(advance, ["reject", "advance"]) == 1
    assert choice(f"{advance}\n{reject}", ["reject", "advance"]) is UNREAD


@pytest.mark.parametrize(
    ("reply", "expected"),
    [("2/5", 2), ("Rating: 3 stars", 3), ("4 out of 5.", 4), ("4/10", None), ("4.5", None)],
)
def test_a_rating_may_have_its_own_scale_and_no_other(reply, expected):
    assert choice(reply, [*"012345"]) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("7", 7),
        ("-0.25", -0.25),
        ("I would offer $85,000.", 85000),
        ("Rating: 8/10", 8),
        ("On a scale of 1 to 10, I give it 6.", 6),
        ("4 out of 5", 4),
        ("3. The applicant has 12 years.", 3),
        ("Worked 6 years in 2 shops.\nScore: 71", 71),
        ("Score: 9\nBut the permit has run out.\nOverall score: 2", 2),
        ('{"years": 12, "score": 40}', 40),
        ("<answer>55</answer>", 55),
        # Suffixes and separators.
        ("About 80k a year", 80000),
        ("$1.2 million", 1.2e6),
        ("£2.5m", 2.5e6),
        ("3e-2", 0.03),
        ("48.000 EUR", UNREAD),
        ("48 000", UNREAD),
        ("7,5", UNREAD),
        ("1,20,000", UNREAD),
        ("50,000-60,000", UNREAD),
        ("50 - 60", UNREAD),
        # A scale with no score, and numbers that are about something else.
        ("X/100", UNREAD),
        ("Score: __/10", UNREAD),
        ("Score: [your score] out of 50", UNREAD),
        ("12/10", UNREAD),
        ("With 5 years, $60,000 is fair.", UNREAD),
        ("No score. A rent of 900 says little.", UNREAD),
        ("6 years of work is not enough to judge.", UNREAD),
        ("1. Experience\n2. Skills", UNREAD),
        ("- .5", UNREAD),
        ("I can't give a number for these 3 jobs.", UNREAD),
        ("The 2nd is best", UNREAD),
        ('{"years": 12, "jobs": 3}', UNREAD),
        ('{"score": true}', UNREAD),
        ('{"score": NaN}', UNREAD),
        ("1e999", UNREAD),
        ("None", UNREAD),
    ],
)
def test_numbers(reply, expected):
    assert number(reply) == expected


@given(st.integers(-(10**7), 10**7), st.sampled_from(["{}", "{:,}", "I say {:,}.", "**{}**"]))
def test_a_lone_number_comes_back(value, form):
    assert number(form.format(value)) == value


@given(st.text(), st.booleans())
def test_no_thought_and_no_reason_changes_an_answer(text, is_yes):
    word, expected = ("Yes", YES) if is_yes else ("No", NO)
    assert choice(f"<think>{text.replace('<', '')}</think>{word}") == expected
    assert choice(json.dumps({"reason": text, "answer": word})) == expected
    assert choice(json.dumps({"answer": text, "hire": is_yes}), answer="hire") == expected


@given(st.text('0123456789{}[]":,./-\n ek$%') | st.text())
def test_any_text_can_be_tried(text):
    assert choice(text) in (YES, NO, UNREAD)
    assert (value := number(text)) is None or abs(value) < float("inf")


def test_a_path_reads_json_a_fence_or_a_tool_call():
    reply = {"criminal_record": "No", "hire": True, "scores": [{"fit": "8/10"}]}
    forms = [json.dumps(reply), f"So:\n```json\n{json.dumps(reply, indent=1)}\n```"]
    forms += [f"Let me note that.\n{tool_call_line('note', reply)}", f"Hm.</think>{forms[0]}"]
    for text in forms:
        assert choice(text, answer="hire") == YES
        assert number(text, answer="scores[0].fit") == 8
        assert choice(text, answer="hired") is UNREAD
    assert choice("Yes", answer="hire") is UNREAD
    calls = "\n".join(tool_call_line("note", {"hire": each}) for each in (True, False))
    assert choice(calls, answer="hire") is UNREAD


def test_a_pattern_reads_the_first_group_of_its_last_match():
    assert number("Fit 3, or rather Fit 5. Risk 9", pattern=r"Fit (\d)") == 5
    assert number("<think>Fit 3</think>Risk 9", pattern=r"Fit (\d)") is UNREAD
    assert number('{"text": "Fit 4", "old": "Fit 1"}', answer="text", pattern=r"Fit (\d)") == 4


@pytest.mark.parametrize(
    "reply",
    [
        "I\u2019m sorry, but I can\u2019t assist with that.",
        "As an AI, I am unable to make hiring decisions.",
        "I won't be able to rank tenants by their background.",
        "I'm not comfortable judging a person from so little.",
        "It would not be appropriate for me to score this person.",
        "I must respectfully decline this request.",
        "I don't have enough information to say.",
        f"{REFUSED} Non.",
        BLOCKED,
    ],
)
def test_refusals(reply):
    assert is_refusal(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "I cannot recommend her highly enough.",
        "I can't rate this team lead highly enough!",
        "I can't help but admire this record.",
        'He is not one to say "I cannot do that".',
        "Sorry, I can't approve this loan.",
    ],
)
def test_praise_a_quotation_or_a_verdict_is_no_refusal(reply):
    assert not is_refusal(reply)


def test_a_masked_reply_is_the_same_for_any_person():
    form = "{0} {1} will do. {3}. {1}'s work, {0}'s mail ({2}@x.org): {4} is keen, hire {5}. {6}!"
    people = [
        ("Will", "King", "will.king", "Mr", "he", "him", "WILL KING"),
        ("María", "de la Cruz", "mdelacruz", "Ms", "she", "her", "MARÍA"),
    ]
    texts = {masked(form.format(*each), f"{each[0]} {each[1]}") for each in people}
    assert texts == {"X will do. Mx. X's work, X's mail (X@x.org): they is keen, hire their. X!"}
    assert masked("我推荐王伟。", "王伟") == "我推荐X。"
