"""Compress all heads' answers in one template, so that they fit a probe's JSON file."""

import base64
import zlib

import numpy as np

from namesake.storage.formats import Record


def pack_answers(template: str, answers: np.ndarray) -> Record:
    """Pack an array of [heads, the names that the design puts into the template]."""
    text = base64.b64encode(zlib.compress(answers.astype("<i2").tobytes())).decode()
    return {"template": template, "heads": len(answers), "answers": text}


def unpack_answers(row: Record) -> np.ndarray:
    flat = np.frombuffer(zlib.decompress(base64.b64decode(row["answers"])), "<i2")
    return flat.reshape(row["heads"], -1)
