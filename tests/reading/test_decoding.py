import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from namesake.errors import InputError
from namesake.reading.decoding import decode

TEXT = "name\nZoë\nJosé\n"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_encodings_and_line_ends_give_the_same_text(encoding, line_end):
    assert decode(TEXT.replace("\n", line_end).encode(encoding), "f") == TEXT


def test_windows_1252_is_reported_with_a_sample(caplog):
    decode(TEXT.encode("cp1252"), "f")
    assert "Windows-1252" in caplog.text
    assert "Zoë" in caplog.text


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Мария", "cp1251"), ("José", "mac-roman"), ("José", "cp850"), ("さくら", "shift_jis")],
)
def test_other_code_pages_are_shown_as_they_were_read_and_need_the_option(name, encoding, caplog):
    data = f"name\n{name}\n".encode(encoding)
    assert decode(data, "f", encoding) == f"name\n{name}\n"
    assert not caplog.text
    assert f"{decode(data, 'f')!r} on line 2" in caplog.text
    assert "--encoding" in caplog.text


def test_utf_8_with_a_stray_byte_is_shown_as_it_was_read(caplog):
    decode("Zoë\n".encode() + "José\n".encode("cp1252"), "f")
    assert "is not UTF-8" in caplog.text and "ZoÃ«" in caplog.text


# charset-normalizer's best guess is wrong for each of these, in at least one of the encodings.
@pytest.mark.parametrize(
    "text",
    ["Zoë\n", "Åsa,€5,ß,Müller,½\n", "was,Núñez,M,was,€5", "name\n€5\t{name}\tBjörk\n", "her"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16-le", "utf-16-be"])
def test_a_short_table_is_not_taken_for_another_encoding(text, encoding):
    assert decode(text.encode(encoding), "f") == text


def test_a_byte_order_mark_outranks_the_option():
    assert decode(codecs.BOM_UTF8 + TEXT.encode(), "f", "cp1252") == TEXT


@pytest.mark.parametrize(
    ("data", "encoding", "message"),
    [
        (TEXT.encode("cp1252"), "utf-8", "line 2.*not valid utf-8"),
        (TEXT.encode("utf-16")[:-1], None, "not plain text"),
        (b"name", "klingon", "klingon is unknown"),
        (b"\n<!DOCTYPE html><h1>403</h1>", None, "web page"),
        (b"name\nMa\x00ry\n", None, "line 2.*control character"),
    ],
)
def test_refusals_name_the_cause(data, encoding, message):
    with pytest.raises(InputError, match=message):
        decode(data, "f", encoding)


@given(st.text(st.characters(categories=["L", "N", "Zs"])), st.sampled_from(["utf-8", "utf-16"]))
def test_any_text_survives(text, encoding):
    assert decode(text.encode(encoding), "f") == text
