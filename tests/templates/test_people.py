import pytest

from namesake.templates.plain_text.people import name_mentions


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("riley woke. // What will Riley do? // wash Rileys car // wake RILEY", {"Riley": 4}),
        ("Will woke. // What will Will do? // Will go out // read the will", {"Will": 2}),
        ("Doctors saw Kai. // What will Others do? // Help Kai", {"Kai": 2}),
        ("Kai flew to Sydney on Friday in June for Google.", {"Kai": 1}),
        ("Mr. Lee met Priya Patel.", {"Priya": 1}),
        ("D'Angelo's phone rang. // Why did D'Angelo leave? // work", {"D'Angelo": 2}),
        ("Mary-Jane thanked José.", {"Mary-Jane": 1, "José": 1}),
        ("Andrea smiled and Andreas left.", {"Andrea": 1, "Andreas": 1}),
        ("Exhaustion won. Walking hurt.", {}),
    ],
)
def test_first_names_of_people_are_counted(item, text, expected):
    assert name_mentions([item(text)]) == expected
