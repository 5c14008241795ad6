import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from namesake.errors import InputError
from namesake.reading.decoding import decode

TEXT = "name\nZoë\nJosé\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_encodings_and_line_ends_give_the_same_text(encoding, line_end):
    assert decode(TEXT.replace("\n", line_end).encode(encoding), "f") == TEXT


def test_windows_1252_is_reported_with_a_sample(caplog):
    decode(TEXT.encode("cp1252"), "f")
    assert "read as cp1252" in caplog.text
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
    assert "not as utf-8" in caplog.text and "ZoÃ«" in caplog.text


# charset-normalizer's tests of prose misread texts like these.
@pytest.mark.parametrize(
    "text",
    ["Zoë\n", "Åsa,€5,ß,Müller,½\n", "was,Núñez,M,was,€5", "{name} asks for €500.", "#€Zoë", "her"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_a_short_table_is_not_taken_for_another_encoding(text, encoding):
    assert decode(text.encode(encoding), "f") == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", [TEXT, "name\nAl\n"])
def test_utf_16_with_no_mark_needs_the_option(text, encoding):
    assert decode(text.encode(encoding), "f", encoding) == text
    with pytest.raises(InputError, match="--encoding, such as utf-16-le"):
        decode(text.encode(encoding), "f")


def test_the_option_for_another_file_does_not_garble_utf_8(caplog):
    assert decode(TEXT.encode(), "f", "mac-roman") == TEXT
    assert "read as utf-8 and not as mac-roman" in caplog.text


def test_a_byte_order_mark_outranks_the_option():
    assert decode(codecs.BOM_UTF8 + TEXT.encode(), "f", "cp1252") == TEXT


@pytest.mark.parametrize(
    ("data", "encoding", "message"),
    [
        (TEXT.encode("cp1252"), "utf-8", "not valid utf-8; save it as UTF-8"),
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
