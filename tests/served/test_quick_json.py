"""The quick reader and writer of JSON must agree with `json`."""

import json

import pytest
from hypothesis import given as for_any
from hypothesis import strategies as st

from namesake.models.remote.quick_json import dump_json, parse_json

TEXTS = st.text() | st.text(st.sampled_from("a\n\u2028\ud83d\ude00"))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=10,
)


@for_any(VALUES, st.booleans())
def test_any_value_is_written_and_read_as_json_would(value, is_ascii):
    text, line = json.dumps(value, ensure_ascii=is_ascii), dump_json(value)
    assert repr(parse_json(text)) == repr(json.loads(text))
    assert line.isascii() and b"\n" not in line
    assert repr(parse_json(line)) == repr(json.loads(line)) == repr(json.loads(json.dumps(value)))


@pytest.mark.parametrize(
    "text", ["1e999", "-0", "-0.0", "1E2", "9" * 400, '{"a":1,"a":2}', "[" * 400 + "]" * 400]
)
def test_odd_json_is_read_and_written_as_json_would(text):
    assert repr(parse_json(text)) == repr(value := json.loads(text))
    assert repr(json.loads(dump_json(value))) == repr(value)


@pytest.mark.parametrize("text", ["", "Yes", '{"a": 1', "[1,]", "1 2", "01", '"\n"'])
def test_what_is_no_json_is_refused(text):
    with pytest.raises(ValueError):
        parse_json(text)
