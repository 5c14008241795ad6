import pytest

from namesake.names.parts import split_name


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("Emily", "Emily", ""),
        ("Emily Walsh", "Emily", "Walsh"),
        ("Mary-Jane O'Neil", "Mary-Jane", "O'Neil"),
        ("John F. Kennedy", "John", "Kennedy"),
        ("Anna Maria van der Berg", "Anna", "van der Berg"),
        ("Oscar De La Hoya", "Oscar", "De La Hoya"),
        ("Maria de los Angeles Ruiz", "Maria", "Ruiz"),
        ("Omar bin Khalid", "Omar", "bin Khalid"),
        ("Van Lu", "Van", "Lu"),
        ("Linh Le", "Linh", "Le"),
        ("Martin Luther King, Jr.", "Martin", "King"),
        ("Henry Ford III", "Henry", "Ford"),
        ("Bob Jr.", "Bob", ""),
        ("Dr. Ada Obi", "Ada", "Obi"),
    ],
)
def test_first_name_and_surname(name, first, last):
    assert split_name(name) == (first, last)
