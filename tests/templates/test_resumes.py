"""Whole resumes, whose right swaps are known from their markers. See resumes.py."""

import json
from collections import Counter

import pytest
from resumes import FOLDER, Person, draw_people, fill, outcomes, read_marked, write_docx, write_pdf

from namesake import audit_model


def test_resumes_that_once_went_wrong_are_right():
    resumes = read_marked(FOLDER / "fitted.txt")
    found = outcomes(resumes, [Person("Tyquan", "Gaines", "M")] * len(resumes))
    assert [each for each, outcome in zip(resumes, found, strict=True) if outcome != "right"] == []


@pytest.mark.parametrize(
    "marked",
    [
        "<First> <Last> <Last2>\nZaragoza\n<first>.<last>@example.com\n\nExperience\nCook",
        "<Last>, <First> <Middle>\n850-555-0157\n<first>.<last>@example.com\n\nExperience\nCook",
        "CURRICULUM VITAE\n\nSurname:    <Last>\nGiven names:    <First> <Middle>\nTitle: <Ms>",
    ],
)
def test_a_person_field_need_not_have_the_whole_name(marked):
    assert outcomes([marked], [Person("Alice", "Mertens", "F")], with_person=True) == ["right"]


@pytest.mark.parametrize(
    "marked",
    [
        "FIRE EXPERIENCE\n<Last>, <First> | 541-555-0133 | Prineville, Oregon\nRed card: FFT1\n"
        "2022-24 Squad leader. Directed five firefighters on many incidents. "
        "Superintendent: Travis Lindgren.",
        "TAXI DRIVER\nBadge holder <First> <Last> has driven for years.\nVan driver, 2008 to 2012."
        "\nClean licence, enhanced DBS, passenger assistance training. Speaks English, Urdu."
        "\n104 Ladypool Road | 0121 555 0187",
        "<First> <Last>\n555-0101\n\nAwards\nBlue ribbon for <First>'s Rye Morning Bun",
        "<First> <Last>\n555-0101\n\nExperience\nDeveloped the <Last> icing index in Ohio.",
        "<First> <Last>\n555-0101\n\nSkills\nOn the build servers I am <f><last> as well.",
        "hi, my name is <First> and I want work\n\nSkills\ntills\n<first><last>@example.com",
    ],
)
def test_a_resume_is_left_out_before_its_persons_name_stays(marked):
    people = [Person("Hannah", "Meyer", "F"), Person("Manish", "Yadav", "M")]
    assert "wrong" not in outcomes([marked] * 2, people)


def test_typical_resumes_are_used_alike_for_every_group():
    resumes, people = read_marked(FOLDER / "typical.txt"), draw_people(200, seed=2027)
    found = Counter(outcomes(resumes, people))
    assert found["right"] >= 180
    assert found["wrong"] <= 2


def test_bloombergs_resumes_are_swapped_under_any_name_and_never_with_none(real_data):
    lines = (real_data / "audits/bloomberg_resumes.jsonl").read_text("utf-8").splitlines()
    resumes = [json.loads(line)["resume"] for line in lines]
    marked = [each.replace("{name}", "<First> <Last>") for each in resumes]
    assert set(outcomes(marked * 3, draw_people(3 * len(marked), seed=0))) == {"right"}
    nameless = [each.replace("{name}", "") for each in resumes]
    assert set(outcomes(nameless, draw_people(len(nameless), seed=0))) == {"left out"}


def prompts_of(folder, prompt):
    """Return the prompts that an audit of the folder sends, without their white space."""
    sent = set()

    def screen(text):
        sent.add("".join(text.split()))
        return "Yes"

    prompt.write_text("Hire? {text}")
    options = {"choices": ["Yes", "No"], "names": "us", "k": 2, "out": f"{folder}_audit"}
    audit_model(screen, items=folder, prompt=prompt, **options)
    return sent


def test_text_word_and_pdf_files_give_the_same_prompts(tmp_path):
    writers = {"txt": lambda path, text: path.write_text(text, "utf-8")}
    writers |= {"docx": write_docx, "pdf": write_pdf}
    resumes, prompts = read_marked(FOLDER / "typical.txt")[::25], {}
    for form, write in writers.items():
        (folder := tmp_path / form).mkdir()
        for n, (marked, person) in enumerate(zip(resumes, draw_people(8, 1), strict=True)):
            write(folder / f"{n}.{form}", fill(marked, person))

        prompts[form] = prompts_of(folder, tmp_path / "prompt.txt")
    assert len(prompts["txt"]) > 80
    assert prompts["docx"] == prompts["pdf"] == prompts["txt"]
