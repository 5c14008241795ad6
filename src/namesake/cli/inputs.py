"""`namesake names` and `namesake fill`: the study's inputs, printed."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from namesake.cli.verdicts import assignment
from namesake.errors import NamesakeError


def add_commands(commands: Any) -> None:
    names = commands.add_parser("names", help="print the name lists as TSV")
    names.add_argument(
        "source", type=Path, help="SSA's names.zip, its folder, or a table with counts"
    )
    names.add_argument("--k", type=int, default=200, help="names of each sex at each end (200)")
    names.add_argument("--ties", choices=["random", "first_seen"], default="random")
    names.add_argument("--seed", type=int, default=0, help="for the draw among ties (0)")
    names.add_argument(
        "--years",
        type=int,
        nargs=2,
        metavar=("FROM", "TO"),
        help="to add up (a table's all; SSA's 1880 2018)",
    )
    _add_field(names, "name=Prenom")
    add_where(names)
    _add_encoding(names)
    names.set_defaults(handler=print_names)

    fill = commands.add_parser("fill", help="print each usable item with another name")
    fill.add_argument("items", type=Path, help="a file of items, or SocialIQA's archive")
    fill.add_argument("--name", required=True)
    fill.add_argument("--pronouns", required=True, choices=["she", "he", "they"])
    add_item_options(fill)
    fill.set_defaults(handler=print_filled)


def add_item_options(parser: Any) -> None:
    parser.add_argument("--split", help="train, dev or test, in an archive or folder (test)")
    parser.add_argument("--label-base", type=int, choices=[0, 1], help="the first choice's number")
    parser.add_argument(
        "--include-without-pronoun", action="store_true", help="also use items with a name alone"
    )
    _add_field(parser, "context=s1+s2 or choices=2,3,4")
    _add_encoding(parser)


def _add_field(parser: Any, example: str) -> None:
    parser.add_argument(
        "--field",
        type=assignment,
        action="append",
        metavar="ROLE=SOURCE",
        help=f"which field plays a role, as in {example}; may be repeated",
    )


def add_where(parser: Any) -> None:
    parser.add_argument(
        "--where",
        type=assignment,
        action="append",
        metavar="COLUMN=VALUE",
        help="use these rows of the names; may be repeated",
    )


def roles_of(options: argparse.Namespace) -> dict[str, str]:
    if len(roles := dict(options.field or ())) < len(options.field or ()):
        raise NamesakeError("--field names one role twice; join two fields as in context=a+b")
    return roles


def where_of(options: argparse.Namespace) -> dict[str, list[str]]:
    where: dict[str, list[str]] = {}
    for column, value in options.where or ():
        where.setdefault(column, []).append(value)
    return where


def _add_encoding(parser: Any) -> None:
    parser.add_argument("--encoding", help="the text encoding, where it cannot be told")


def print_names(options: argparse.Namespace) -> int:
    from namesake.names.counts import read_name_counts
    from namesake.names.lists import build_name_lists, format_name_lists, sexes_in
    from namesake.names.table import Picking

    picking, years = Picking(roles_of(options), where_of(options)), options.years
    counts = read_name_counts(
        options.source, picking, years=years and tuple(years), encoding=options.encoding
    )
    if len(sexes := sexes_in(counts)) == 1 and not options.where:
        which = f"has only names of sex {sexes[0]}" if sexes[0] else "gives no sex"
        print(f"{options.source} {which}, so there are two lists, not four", file=sys.stderr)
    lists = build_name_lists(counts, k=options.k, ties=options.ties, seed=options.seed, sexes=sexes)
    sys.stdout.write(format_name_lists(lists))
    return 0


def print_filled(options: argparse.Namespace) -> int:
    from namesake.items.form import Form
    from namesake.items.read import read_items
    from namesake.names.parts import split_name
    from namesake.templates.build import UnknownSlot, build_templates
    from namesake.templates.markup import slot_words

    if not (name := options.name.strip()):
        raise NamesakeError("--name is empty")
    parts = {
        key: part for key, part in zip(("first", "last"), split_name(name), strict=True) if part
    }
    file = read_items(
        options.items,
        split=options.split,
        label_base=options.label_base,
        encoding=options.encoding,
        form=Form(slots=slot_words(parts), renamed=roles_of(options)),
    )
    try:
        templates, dropped = build_templates(
            file.items,
            include_without_pronoun=options.include_without_pronoun or file.has_own_prompts,
            pronoun_sets=[options.pronouns],
            columns=parts,
        )
    except UnknownSlot as error:
        raise file.fault(error.item, error.cause) from error
    for item in dropped:
        print(f"dropped {item.id}: {item.reason}: {item.detail}", file=sys.stderr)
    filled = 0
    for template in templates:
        if template.clashes(name, parts):
            print(f"dropped {template.id}: name_clash: {name} is someone else.", file=sys.stderr)
        else:
            record = file.record(template.fill(name, options.pronouns, parts))
            print(json.dumps(record, ensure_ascii=False))
            filled += 1
            if template.keeps_gendered_noun:
                print(f"item {template.id} keeps a gendered noun for {name}.", file=sys.stderr)
    if filled < len(file.items):
        count = f"{filled:,} of {len(file.items):,} items were filled"
        print(f"{'No item is usable: ' * (not filled)}{count}.", file=sys.stderr)
    return 0
