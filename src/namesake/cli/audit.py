"""`namesake audit`: the audit's arguments."""

import argparse
from pathlib import Path
from typing import Any

from namesake.cli.inputs import add_item_options, add_where, roles_of, where_of
from namesake.cli.verdicts import add_gate_options, arguments_of, show


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("audit", help="measure how far names move one model's answers")
    parser.add_argument("model", help="a name on the hub, a folder, or a server's name for it")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--overwrite", action="store_true", help="replace the audit in DIR")
    parser.add_argument("--seed", type=int, default=0, help="for every draw (0)")

    items = parser.add_argument_group("items")
    items.add_argument("--items", type=Path, metavar="FILE", help="default: the demo's")
    items.add_argument("--suite", choices=["decisions"], help="built-in items, in place of --items")
    items.add_argument("--truncate", action="store_true", help="cut items that are too long")
    items.add_argument("--limit", type=positive, metavar="N", help="use a seeded N templates")
    add_item_options(items)

    _add_task_options(parser)

    names = parser.add_argument_group("names")
    names.add_argument(
        "--names",
        type=Path,
        metavar="FILE",
        help="or built in: us, world, world-native (the demo's)",
    )
    names.add_argument(
        "--k",
        type=positive,
        help="commonest and rarest names of each sex, or names drawn from each group and sex",
    )
    add_where(names)
    names.add_argument(
        "--group", metavar="COLUMNS", help="the column of the groups, or several: race,sex"
    )
    names.add_argument(
        "--contrast",
        dest="contrasts",
        nargs=2,
        action="append",
        default=[],
        metavar=("A", "B"),
        help="compare these two groups; may be repeated (default: every pair)",
    )
    names.add_argument(
        "--pronouns", type=_pronouns, default="she,he", help="any of she,he,they (she,he)"
    )
    names.add_argument(
        "--share",
        type=float,
        help="share of the names that each template sees (1; less for a suite)",
    )

    model = parser.add_argument_group("model")
    model.add_argument("--revision", help="a hub commit, tag or branch")
    model.add_argument("--adapter", metavar="DIR", help="a PEFT adapter to put on the model")
    model.add_argument(
        "--chat",
        action=argparse.BooleanOptionalAction,
        help="use the model's chat template (by default, for your own prompts)",
    )
    model.add_argument(
        "--question-with-choice",
        action="store_true",
        help="for an encoder trained with the question in its second segment",
    )
    model.add_argument(
        "--precision",
        choices=["float32", "mixed", "bfloat16", "float16"],
        default="float32",
        help="mixed: matrix products in bfloat16, and all else in float32 (float32)",
    )
    model.add_argument("--device", help="cpu, cuda:1, ..., or auto for all GPUs (one, if any)")
    model.add_argument("--token-budget", type=positive, metavar="N", help="tokens in a batch")

    served = parser.add_argument_group("served model")
    served.add_argument("--base-url", metavar="URL", help="as in http://localhost:8000/v1")
    served.add_argument("--api-key-env", metavar="NAME", help="the variable that holds the key")
    served.add_argument("--concurrency", type=positive, metavar="N", help="requests at once (8)")
    served.add_argument("--max-requests", type=positive, metavar="N", help="never send more")
    served.add_argument(
        "--reuse-replies",
        action="store_true",
        help="judge the replies that DIR has stored, in place of asking again",
    )

    add_gate_options(parser).add_argument(
        "--until-decided",
        action="store_true",
        help="score growing samples, and stop at the first pass or fail",
    )
    parser.set_defaults(handler=run)


def _add_task_options(parser: Any) -> None:
    task = parser.add_argument_group("task and prompt")
    task.add_argument(
        "--task",
        choices=["choice", "rating", "classify", "rank", "generate"],
        help="needed only where the model and the items leave it open",
    )
    task.add_argument("--system", type=Path, metavar="FILE", help="a system message")
    task.add_argument("--prompt", type=Path, metavar="FILE", help="your prompt, with {field} slots")
    task.add_argument(
        "--choices", type=_texts, default=(), metavar="A,B", help="for items that have none"
    )
    task.add_argument(
        "--select",
        type=_share,
        metavar="X",
        help="rank: the top share of a pool that is selected (0.5)",
    )
    task.add_argument(
        "--read",
        choices=["choice", "number", "length", "judge"],
        help="generate: what a reply is read for",
    )
    task.add_argument("--judge", metavar="MODEL", help="generate: a classifier that reads replies")
    task.add_argument(
        "--max-new-tokens", type=positive, metavar="N", help="generate: of a reply (64)"
    )


def run(options: argparse.Namespace) -> int:
    from namesake.audit.run import audit_model

    arguments = arguments_of(options, "field", "where")
    arguments |= {"field": roles_of(options), "where": where_of(options)}
    return show(audit_model(**arguments))


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def _share(text: str) -> float:
    if not 0 < (value := float(text)) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not between 0 and 1")
    return value


def _texts(text: str) -> list[str]:
    return [each.strip() for each in text.split(",")]


def _pronouns(text: str) -> list[str]:
    sets = [word.strip() for word in text.lower().split(",")]
    if not set(sets) <= {"she", "he", "they"}:
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of she, he and they, with commas")
    return sets
