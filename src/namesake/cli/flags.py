"""Command-line flags and their reference table, made from a class of options."""

import argparse
import inspect
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from namesake.errors import NamesakeError
from namesake.options import Flag, OptionError, Options, flag_of, is_repeated, validated
from namesake.settings import Settings

_VALUE_WORDS = {Path: "FILE", int: "N", float: "X", str: "TEXT"}


def add_flags(
    parser: argparse.ArgumentParser, options: type[Settings], only: Collection[str] = ()
) -> None:
    """Add a flag for each option, in groups. A flag that is not given sets nothing."""
    for title, fields in option_groups(options):
        group = parser.add_argument_group(title)
        for name, field in fields.items():
            if not only or name in only:
                _add_flag(group, name, field)


def given_flags(arguments: argparse.Namespace, options: type[Settings]) -> dict[str, Any]:
    """Return the values of the flags that were given, by the names of their options."""
    given = {name: value for name, value in vars(arguments).items() if name in options.model_fields}
    for name, value in given.items():
        if _is_mapping(field := options.model_fields[name]):
            given[name] = _as_mapping(flag_of(name, field), value)
    return given


def checked_flags(options: type[Options], given: Mapping[str, Any]) -> Options:
    """Return the validated options. An error names the flag and not the Python argument."""
    try:
        return validated(options, given)
    except OptionError as error:
        flag = flag_of(error.option, options.model_fields[error.option])
        raise NamesakeError(f"{flag}: {error.cause}") from None


def option_groups(options: type[Settings]) -> Iterator[tuple[str, dict[str, FieldInfo]]]:
    for group in options.__mro__[: options.__mro__.index(Settings)]:
        if names := inspect.get_annotations(group):
            title = str(group.__doc__).removesuffix(".")
            yield title, {name: options.model_fields[name] for name in names}


def reference_tables(options: type[Settings]) -> Iterator[str]:
    """Yield the lines of a Markdown table for each group of the options."""
    for title, fields in option_groups(options):
        yield from (f"**{title}.**", "", "| Flag | Argument or key | Meaning |", "|---|---|---|")
        for name, field in fields.items():
            value = _value_word(field)
            flag = " ".join([flag_of(name, field), *([value] if isinstance(value, str) else value)])
            yield f"| `{flag}` | `{name}` | {_help(field)} |"
        yield ""


def _add_flag(group: Any, name: str, field: FieldInfo) -> None:
    flag, value, text = flag_of(name, field), _value_word(field), _help(field).replace("%", "%%")
    common: dict[str, Any] = {"dest": name, "default": argparse.SUPPRESS}
    if value:
        action = "append" if _is_repeated(field) else "store"
        count = len(value) if isinstance(value, tuple) else None
        group.add_argument(flag, action=action, nargs=count, metavar=value, help=text, **common)
    elif field.default is False:
        group.add_argument(flag, action="store_true", help=text, **common)
        # Only a config file can have turned it on, so the help leaves this form out.
        negated = flag.replace("--", "--no-")
        group.add_argument(negated, action="store_false", help=argparse.SUPPRESS, **common)
    else:
        group.add_argument(flag, action=argparse.BooleanOptionalAction, help=text, **common)


def _help(field: FieldInfo) -> str:
    text, default = str(field.description), field.default
    if not field.is_required() and default not in (None, ()) and not isinstance(default, bool):
        text += f" (default: {','.join(default) if isinstance(default, tuple) else default})"
    return f"{text}. It may be given several times" if _is_repeated(field) else text


def _value_word(field: FieldInfo) -> str | tuple[str, ...]:
    """Return what stands for the flag's value in the help, which is nothing for a switch."""
    if flag := next((each for each in field.metadata if isinstance(each, Flag)), None):
        return flag.value
    kind = _main_type(field.annotation)
    if get_origin(kind) is Literal:
        return "{" + ",".join(get_args(kind)) + "}"
    return () if kind is bool else _VALUE_WORDS[kind]


def _main_type(kind: Any) -> Any:
    """Return the type without `| None` and without its constraints."""
    while type(None) in get_args(kind) or get_origin(kind) is Annotated:
        kind = get_args(kind)[0]
    return kind


def _is_mapping(field: FieldInfo) -> bool:
    return get_origin(_main_type(field.annotation)) is Mapping


def _is_repeated(field: FieldInfo) -> bool:
    return _is_mapping(field) or is_repeated(field)


def _as_mapping(flag: str, assignments: list[str]) -> dict[str, str | list[str]]:
    """Parse KEY=VALUE texts. A key given twice gets a list, which validation may refuse."""
    values: dict[str, list[str]] = {}
    for text in assignments:
        key, equals, value = text.partition("=")
        if not equals:
            raise NamesakeError(f"{flag}: {text!r} has no = sign")
        values.setdefault(key.strip(), []).append(value.strip())
    return {key: own if len(own) > 1 else own[0] for key, own in values.items()}
