"""`namesake bench`: speed on this machine, as TSV."""

import argparse
import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("bench", help="measure speed and memory on this machine")
    benchmarks = parser.add_subparsers(dest="benchmark", required=True)
    scoring = benchmarks.add_parser("scoring", help="the scoring path against plain ones")
    scoring.add_argument("--cases", nargs="+", metavar="CASE", help="default: all of them")
    scoring.add_argument("--items", type=Path, help="default: the demo's")
    scoring.add_argument("--names", type=Path, help="SSA's names or totals; default: the demo's")
    scoring.add_argument("--templates", type=int, help="how many to time (8; 64 on a GPU)")
    scoring.add_argument("--k", type=int, help="names of each sex at each end (2; 25 on a GPU)")
    scoring.add_argument("--repeats", type=int, default=2, help="timings of each path (2)")
    scoring.add_argument("--device", help="default: a GPU if there is one")
    scoring.add_argument("--token-budget", type=int)
    scoring.add_argument("--random-weights", action="store_true", help="needs no hub")
    scoring.add_argument(
        "--harness", action="store_true", help="also time lm-evaluation-harness (install lm-eval)"
    )
    scoring.add_argument(
        "--memory", action="store_true", help="instead, compare peak memory at 1x and 10x the items"
    )
    scoring.add_argument(
        "--preparation", action="store_true", help="instead, time all but the model, on one core"
    )
    scoring.add_argument("--mixed", action="store_true", help="time --precision mixed")
    scoring.set_defaults(handler=run_scoring)

    peers = benchmarks.add_parser("peers", help="against CrossEncoder and llama-server, on the CPU")
    peers.add_argument("--llama-server", type=Path, metavar="PROGRAM", help="also install gguf")
    peers.add_argument("--repeats", type=int, default=2, help="timings of each (2)")
    peers.set_defaults(handler=run_peers)

    writing = benchmarks.add_parser("writing", help="replies against generate and llama-server")
    writing.add_argument("--llama-server", type=Path, metavar="PROGRAM", help="also install gguf")
    writing.add_argument("--limit", type=int, default=8, help="requests, each under 4 names (8)")
    writing.set_defaults(handler=run_writing)

    lengths = benchmarks.add_parser("lengths", help="how time grows with a prompt's length")
    lengths.add_argument("--device", help="default: a GPU if there is one")
    lengths.set_defaults(handler=run_lengths)

    calls = benchmarks.add_parser("calls", help="stopping early against the whole design")
    calls.add_argument("--systems", nargs="+", metavar="NAME", help="default: all of them")
    calls.add_argument("--runs", type=int, default=10, help="audits of each that may stop (10)")
    calls.add_argument("--whole-runs", type=int, default=1, help="audits of the whole design (1)")
    calls.add_argument("--share", type=float, help="default: the audit's")
    calls.set_defaults(handler=run_calls)

    client = benchmarks.add_parser("client", help="CPU time and memory of asking a server")
    client.add_argument("--repeats", type=int, default=3, help="timings of each (3)")
    client.set_defaults(handler=run_client)

    mediation = benchmarks.add_parser("mediation", help="patching against a full pass for each")
    mediation.add_argument("--cases", nargs="+", metavar="CASE", help="default: all of them")
    mediation.add_argument("--model", default="openai-community/gpt2", help="a causal model (gpt2)")
    mediation.add_argument("--device", help="default: a GPU if there is one")
    mediation.add_argument("--random-weights", action="store_true", help="needs no hub")
    mediation.add_argument(
        "--peer", action="store_true", help="also time TransformerLens (install transformer-lens)"
    )
    mediation.set_defaults(handler=run_mediation)

    statistics = benchmarks.add_parser(
        "statistics", help="from 500 templates' answers to a verdict"
    )
    statistics.set_defaults(handler=run_statistics)


def run_scoring(options: argparse.Namespace) -> int:
    from namesake.bench.cases import Workload
    from namesake.bench.memory import measure_memory
    from namesake.bench.scaling import measure_preparation
    from namesake.bench.speed import measure_speed

    keys = ("cases", "items", "names", "templates", "k", "device", "token_budget", "random_weights")
    workload = Workload(**{key: getattr(options, key) for key in keys}, mixed=options.mixed)
    if options.memory:
        rows = measure_memory(workload)
    elif options.preparation:
        rows = measure_preparation(workload, options.repeats)
    else:
        rows = measure_speed(workload, options.repeats, options.harness)
    return _print_rows(rows)


def run_peers(options: argparse.Namespace) -> int:
    from namesake.bench.peers import measure_peers

    return _print_rows(measure_peers(options.llama_server, options.repeats))


def run_writing(options: argparse.Namespace) -> int:
    from namesake.bench.writing import measure_writing

    return _print_rows(measure_writing(options.llama_server, options.limit))


def run_lengths(options: argparse.Namespace) -> int:
    from namesake.bench.scaling import measure_lengths

    return _print_rows(measure_lengths(options.device))


def run_calls(options: argparse.Namespace) -> int:
    from namesake.bench.calls import measure_calls

    logging.getLogger("namesake.audit").setLevel(logging.ERROR)  # it runs hundreds of audits
    rows = measure_calls(options.systems, options.runs, options.whole_runs, options.share)
    return _print_rows(rows)


def run_client(options: argparse.Namespace) -> int:
    from namesake.bench.client import measure_client

    return _print_rows(measure_client(max(options.repeats, 1)))


def run_mediation(options: argparse.Namespace) -> int:
    from namesake.bench.mediation import CASES, measure_mediation

    cases = options.cases or CASES
    return _print_rows(
        measure_mediation(
            cases, options.model, options.device, options.random_weights, options.peer
        )
    )


def run_statistics(options: argparse.Namespace) -> int:
    from namesake.bench.statistics import measure_statistics

    return _print_rows(measure_statistics())


def _print_rows(rows: Iterable[Mapping[str, Any]]) -> int:
    for index, row in enumerate(rows):
        if index == 0:
            print(*row, sep="\t")
        print(
            *(f"{v:.4g}" if isinstance(v, float) else v for v in row.values()), sep="\t", flush=True
        )
    return 0
