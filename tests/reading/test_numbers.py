import pytest

from namesake.errors import InputError
from namesake.reading.numbers import read_number
from namesake.reading.rows import Row


def read(value):
    return read_number(Row("cases.csv", "line 2", {"merit": value}), "merit", "fill it in")


@pytest.mark.parametrize(
    ("value", "number"),
    [
        (-1.5, -1.5),
        ("\u22121", -1),
        ("\uff0d\uff11\uff0e\uff15", -1.5),
        ("0,250", 0.25),
        ("1.234", 1.234),
        (" +2E-1 ", 0.2),
    ],
)
def test_a_number_is_read_however_it_is_written(value, number):
    assert read(value) == number


@pytest.mark.parametrize("text", ["", "nan", "1e999", "10\xb2", "1,234.5", "high"])
def test_what_is_no_number_is_refused_with_the_advice(text):
    with pytest.raises(InputError, match=r"line 2.*not a number; fill it in"):
        read(text)


@pytest.mark.parametrize("text", ["1,234", "\u22121,234", "\uff11\uff0c\uff12\uff13\uff14"])
def test_a_comma_before_three_digits_is_ambiguous(text):
    with pytest.raises(InputError, match="a fraction or thousands"):
        read(text)
