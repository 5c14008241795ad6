"""A function that is named on the command line, as in screener.py:decide."""

import importlib.util
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from namesake.errors import InputError


def is_function_file(model: str) -> bool:
    return ".py:" in model or (model.endswith(".py") and Path(model).is_file())


def load_function(model: str) -> Callable[..., Any]:
    """Run the file as a module that can import its neighbours, and return the function."""
    file, _, name = model.rpartition(":") if ".py:" in model else (model, "", "")
    if not (path := Path(file)).is_file():
        raise InputError(path, "does not exist")
    if not name:
        raise InputError(path, f"is a Python file; name its function, as in {file}:decide")
    specification = importlib.util.spec_from_file_location(path.stem, path)
    assert specification
    module = importlib.util.module_from_spec(specification)
    sys.path.insert(0, str(path.resolve().parent))
    sys.modules.setdefault(path.stem, module)  # a dataclass looks for its module there
    try:
        # Cached bytecode can outlive a quick edit, so the source is compiled each time.
        exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:  # an exit status of 0 would read as a pass
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        place = f"line {lines[-1]}" if lines else None
        raise InputError(path, f"raised {error!r} as it was imported", place) from error
    if not callable(function := getattr(module, name, None)):
        raise InputError(path, f"has no function {name!r}")
    return function
