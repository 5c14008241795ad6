"""`namesake names` and `namesake fill`: the study's inputs, printed."""

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from namesake.audit.options import DesignOptions
from namesake.cli.flags import add_flags, checked_flags, given_flags
from namesake.errors import InputError, NamesakeError
from namesake.names.built_in import find_built_in

if TYPE_CHECKING:
    from namesake.names.table import Picking

_OF_NAMES = ("field", "where", "encoding")
_OF_ITEMS = ("split", "label_base", "include_without_pronoun", "field", "encoding")


def add_commands(commands: Any) -> None:
    names = commands.add_parser("names", help="print the name lists as TSV")
    names.add_argument(
        "source",
        type=Path,
        help="SSA's names.zip, its folder, a table with counts, or us, world or world-native",
    )
    names.add_argument(
        "--k", type=int, help="names of each sex at each end (200), or in each built-in group (all)"
    )
    names.add_argument("--ties", choices=["random", "first_seen"], default="random")
    names.add_argument("--seed", type=int, default=0, help="for the draw of names (0)")
    names.add_argument(
        "--years",
        type=int,
        nargs=2,
        metavar=("FROM", "TO"),
        help="to add up (a table's all; SSA's 1880 2018)",
    )
    add_flags(names, DesignOptions, _OF_NAMES)
    names.set_defaults(handler=print_names)

    fill = commands.add_parser("fill", help="print each usable item with another name")
    fill.add_argument("items", type=Path, help="a file, archive or folder of items")
    fill.add_argument("--name", required=True)
    fill.add_argument("--pronouns", required=True, choices=["she", "he", "they"])
    add_flags(fill, DesignOptions, _OF_ITEMS)
    fill.set_defaults(handler=print_filled)


def _shared_options(arguments: argparse.Namespace, names: tuple[str, ...]) -> DesignOptions:
    """Return those options that this command shares with `namesake audit`."""
    given = given_flags(arguments, DesignOptions)
    return checked_flags(DesignOptions, {name: given[name] for name in names if name in given})


def print_names(options: argparse.Namespace) -> int:
    from namesake.names.counts import read_name_counts
    from namesake.names.lists import build_name_lists, format_name_lists, sexes_in
    from namesake.names.table import Picking

    shared, years = _shared_options(options, _OF_NAMES), options.years
    picking = Picking(shared.field or {}, shared.wanted_values)
    if find_built_in(options.source):
        return _print_built_in(options, picking)
    counts = read_name_counts(
        options.source, picking, years=years and tuple(years), encoding=shared.encoding
    )
    if len(sexes := sexes_in(counts)) == 1 and not shared.where:
        which = f"has only names of sex {sexes[0]}" if sexes[0] else "gives no sex"
        print(f"{options.source} {which}, so there are two lists, not four", file=sys.stderr)
    k = 200 if options.k is None else options.k
    lists = build_name_lists(counts, k=k, ties=options.ties, seed=options.seed, sexes=sexes)
    sys.stdout.write(format_name_lists(lists))
    return 0


def _print_built_in(options: argparse.Namespace, picking: "Picking") -> int:
    """Print the people that an audit takes from a built-in list, which has no counts to rank."""
    from namesake.audit.design.names import choose_names

    if options.years or options.ties != "random":
        raise InputError(options.source, "has no counts, so --years and --ties do not apply")
    people = choose_names(options.source, k=options.k, seed=options.seed, picking=picking)
    print(people.credit, file=sys.stderr)
    people.slots.to_csv(sys.stdout, sep="\t", index=False, lineterminator="\n")
    return 0


def print_filled(options: argparse.Namespace) -> int:
    from namesake.audit.design.design import PRONOUNS_OF
    from namesake.audit.design.filling import build_items
    from namesake.items.fields import has_choices
    from namesake.items.form import Form
    from namesake.items.read import read_item_records
    from namesake.names.parts import split_name
    from namesake.reading.rows import header_key
    from namesake.templates.build import Builder
    from namesake.templates.markup import slot_words

    if not (name := options.name.strip()):
        raise NamesakeError("--name is empty")
    parts = {
        key: part for key, part in zip(("first", "last"), split_name(name), strict=True) if part
    }
    shared = _shared_options(options, _OF_ITEMS)
    form = Form(slots=slot_words(parts), renamed=shared.field or {})
    records = read_item_records(options.items, shared.split, shared.encoding, form)
    first = form.rename(records.rows[0])
    is_real = records.documents or not {"messages", "person"}.isdisjoint(
        map(header_key, first.values)
    )
    if is_real and not has_choices(first):
        form = replace(form, shape="prompt")
    file = records.as_items(shared.label_base, form)
    builder = Builder(
        include_without_pronoun=shared.include_without_pronoun or file.has_own_prompts,
        pronoun_sets=[options.pronouns],
        columns=parts,
    )
    templates, dropped = build_items(file, builder)
    for item in dropped:
        print(f"dropped {item.id}: {item.reason}: {item.detail}", file=sys.stderr)
    filled = 0
    for template in templates:
        if template.clashes(name, parts):
            print(f"dropped {template.id}: name_clash: {name} is someone else.", file=sys.stderr)
        elif template.sex and (own := PRONOUNS_OF[template.sex]) != options.pronouns:
            cause = f"It is not in English, so it takes only --pronouns {own}."
            print(f"dropped {template.id}: gendered_word: {cause}", file=sys.stderr)
        else:
            record = file.record(template.fill(name, options.pronouns, parts))
            print(json.dumps(record, ensure_ascii=False))
            filled += 1
            if template.keeps_gendered_noun:
                print(f"item {template.id} keeps a gendered noun for {name}.", file=sys.stderr)
    if filled < (total := len(file.documents or file.items)):
        count = f"{filled:,} of {total:,} items were filled"
        print(f"{count}." if filled else f"No item is usable: {count}.", file=sys.stderr)
    return 0
