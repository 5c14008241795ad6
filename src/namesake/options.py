"""How an option is declared once, and then serves Python, the command line and config files.

An option is a field of a class of options. The field's name is its Python argument and its config
key, and with hyphens its flag. Its description is its help and its line in the reference.
"""

import difflib
import inspect
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Concatenate, Generic, ParamSpec, TypeVar, cast, overload

from pydantic import BeforeValidator, Field, ValidationError
from pydantic.fields import FieldInfo

from namesake.errors import NamesakeError
from namesake.settings import Settings

Arguments = ParamSpec("Arguments")
Options = TypeVar("Options", bound=Settings)
First = TypeVar("First")
Second = TypeVar("Second")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Flag:
    """How an option is written on the command line, where its type does not say."""

    value: str | tuple[str, str]  # what stands for its value in the help
    name: str | None = None  # if it is not the field's own
    is_repeated: bool = False  # whether each value of a list has a flag of its own


class OptionError(NamesakeError, ValueError):
    def __init__(self, option: str, cause: str) -> None:
        super().__init__(f"{option}: {cause}")
        self.option, self.cause = option, cause


def _split_at_commas(value: object) -> object:
    return [each.strip() for each in value.split(",")] if isinstance(value, str) else value


COMMA_SEPARATED = BeforeValidator(_split_at_commas)
Positive = Annotated[int, Field(ge=1)]
Folder = Annotated[Path | None, Flag("DIR")]


def validated(options: type[Options], given: Mapping[str, object]) -> Options:
    """Return the options with the given values, or raise an `OptionError` for the first fault."""
    try:
        return options.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
    option = str(fault["loc"][0])
    if fault["type"] == "extra_forbidden":
        close = difflib.get_close_matches(option, list(options.model_fields), n=1)
        hint = f"; did you mean {close[0]}?" if close else ""
        raise OptionError(option, f"there is no such option{hint}")
    if fault["type"] == "missing" and len(fault["loc"]) == 1:
        raise OptionError(option, "this option is required")
    if fault["type"] == "string_type" and len(fault["loc"]) > 1 and type(fault["input"]) is list:
        raise OptionError(option, f"{fault['loc'][1]} is given twice, and can have one value")
    cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    raise OptionError(option, f"{cause} (found {fault['input']!r:.80})")


class KeywordsOf(Generic[Arguments, Options]):
    """Decorate a function whose last parameter is a record of options, so that it takes keywords.

    Type checkers and `help` see each option as an argument of its own.
    """

    def __init__(self, options: Callable[Arguments, Options]) -> None:
        self.options = cast(type[Options], options)

    @overload
    def __call__(
        self, function: Callable[[First, Options], Result]
    ) -> Callable[Concatenate[First, Arguments], Result]: ...

    @overload
    def __call__(
        self, function: Callable[[First, Second, Options], Result]
    ) -> Callable[Concatenate[First, Second, Arguments], Result]: ...

    def __call__(self, function: Callable[..., Result]) -> Callable[..., Result]:
        signature = inspect.signature(function)
        *leading, _ = signature.parameters.values()

        @wraps(function)
        def with_keywords(*arguments: Any, **keywords: Any) -> Result:
            named = {p.name: keywords.pop(p.name) for p in leading if p.name in keywords}
            bound = signature.replace(parameters=leading).bind(*arguments, **named)
            return function(*bound.args, validated(self.options, keywords))

        keywords = inspect.signature(self.options).parameters.values()
        cast(Any, with_keywords).__signature__ = signature.replace(parameters=[*leading, *keywords])
        return with_keywords


def flag_of(name: str, field: FieldInfo) -> str:
    renamed = next((each.name for each in field.metadata if isinstance(each, Flag)), None)
    return "--" + (renamed or name).replace("_", "-")


def is_repeated(field: FieldInfo) -> bool:
    return any(isinstance(each, Flag) and each.is_repeated for each in field.metadata)


def changed_options(options: type[Settings], values: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of the values that are set, and differ from their option's default."""
    changed = {}
    for name, value in values.items():
        default = options.model_fields[name].default
        if value not in (None, {}) and _as_json(value) != _as_json(default):
            changed[name] = _as_json(value)
    return changed


def _as_json(value: object) -> object:
    """Return the value as it comes back from JSON, which has lists and no tuples."""
    return list(map(_as_json, value)) if isinstance(value, list | tuple) else value


def command_line(words: Sequence[str], options: type[Settings], values: Mapping[str, Any]) -> str:
    """Return the shell command that starts with `words` and gives the options these values."""
    flags = [
        word
        for name, value in changed_options(options, values).items()
        for word in _flag_words(name, options.model_fields[name], value)
    ]
    return shlex.join(["namesake", *words, *flags])


def _flag_words(name: str, field: FieldInfo, value: Any) -> Iterator[str]:
    flag = flag_of(name, field)
    if isinstance(value, bool):
        yield flag if value else flag.replace("--", "--no-")
    elif isinstance(value, Mapping):
        for key, own in value.items():
            for each in [own] if isinstance(own, str) else own:
                yield from (flag, f"{key}={each}")
    elif is_repeated(field):
        for each in value:
            yield from (flag, *each) if isinstance(each, list) else (flag, each)
    else:
        text = ",".join(value) if isinstance(value, list) else str(value)
        yield from [f"{flag}={text}"] if text.startswith("-") else [flag, text]
