"""Read and write replies as JSON with pydantic's library, which is several times as fast as `json`.

It refuses a few values that `json` takes, such as half of a surrogate pair, so `json` gets those.
"""

import json
from typing import Any

import pydantic_core


def parse_json(text: str | bytes) -> Any:
    try:
        return pydantic_core.from_json(text)
    except (ValueError, TypeError):
        return json.loads(text)


def dump_json(value: Any) -> bytes:
    try:
        return pydantic_core.to_json(value, ensure_ascii=True, inf_nan_mode="constants")
    except ValueError:
        return json.dumps(value).encode()
