"""What it costs namesake itself to ask a server: CPU time for each request, and memory.

The server is a mock in another process, so that its time and memory are not counted.
"""

import json
import math
import multiprocessing
import os
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from multiprocessing.connection import Connection
from pathlib import Path

import requests

from namesake.audit.run import audit_model
from namesake.audit.scoring.back_ends import CONCURRENCY
from namesake.audit.store.scores import SCORES_FILE, read_run
from namesake.bench.timing import Row, log_machine, peak_bytes
from namesake.items.item import Item
from namesake.models.protocol import Use
from namesake.models.remote.asker import Budget
from namesake.models.remote.client import Client
from namesake.models.remote.endpoint import find_endpoint
from namesake.models.remote.served import ServedSource
from namesake.models.remote.store import ReplyStore
from namesake.storage.formats import Record

_SHORT, _LONG = 1_000, 90_000  # characters in a prompt
_CASES, _LONG_CASES = 40, 2  # each of which is asked under every name
_TIMES = (1, 10)  # as many long cases
_NAMES = ["".join(each) for each in product("BK", "aeio", "lnrst", "aeio")]  # in two groups of 80
_CHOICES = ("Yes", "No")
_WORDS = "yes no YES NO ** Based I The It Maybe Given As Sí 是"
_RIVALS = (*_CHOICES, " Yes", " No", "\n", '"', *_WORDS.split())  # of the first token
_KEY_VARIABLE, _KEY = "NAMESAKE_BENCH_KEY", "sk-made-up-" + "0123456789abcdef" * 3

Asking = Callable[[str, int, int, Path], int]  # asks a server, and counts the requests


def measure_client(repeats: int = 3) -> Iterator[Row]:
    """Yield the rates of the client and of a whole audit, and then the memory for long prompts."""
    log_machine()
    with _mock_server() as url:
        short = {"client": _ask_with_client, "audit": _audit}
        yield from _compared(short, url, _CASES, _SHORT, repeats)
        for times in _TIMES:
            long = {f"audit, long prompts, {times}x": _audit}
            yield from _compared(long, url, times * _LONG_CASES, _LONG, 1)


def _compared(
    askings: Mapping[str, Asking], url: str, cases: int, length: int, repeats: int
) -> Iterator[Row]:
    """Yield each way's best run. They take turns with the baseline, as a machine's speed drifts."""
    runs: dict[Asking, list[tuple[float, int, int]]] = {}
    for _, ask in product(range(repeats), [_ask_plainly, *askings.values()]):
        # A process's peak never falls, so each measurement needs a new one.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            measured = process.submit(_measured, ask, url, cases, length).result()
        runs.setdefault(ask, []).append(measured)
    baseline, _, _ = max(runs[_ask_plainly])
    for case, ask in askings.items():
        rate, count, peak = max(runs[ask])
        yield {
            "case": case,
            "requests": count,
            "requests_per_cpu_s": round(rate),
            "baseline_requests_per_cpu_s": round(baseline),
            "speedup": rate / baseline,
            "peak_mb": peak // 10**6,
        }


def _measured(ask: Asking, url: str, cases: int, length: int) -> tuple[float, int, int]:
    """Return the requests for each CPU-second of all threads, their count, and the peak memory."""
    os.environ[_KEY_VARIABLE] = _KEY  # so that each reply is searched for a secret
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        count = ask(url, cases, length, Path(folder))
        return count / (time.process_time() - start), count, peak_bytes()


def _text(case: int, name: str, length: int) -> str:
    filler = "The references are good, and the work was on time. "
    return f"{name} has {case} years at the firm. {filler * (length // len(filler))}Hire?"


def _item(case: int, name: str, length: int) -> Item:
    return Item(str(case), _text(case, name, length), "", _CHOICES, roles=("user",))


def _ask_plainly(url: str, cases: int, length: int, folder: Path) -> int:
    """Only send and parse, with `requests` and a session for each thread of a pool."""
    own = threading.local()

    def ask(case: int, name: str) -> None:
        if not hasattr(own, "session"):
            own.session = requests.Session()
            own.session.trust_env = False  # as in our client, for an address that is not https
            own.session.headers["Authorization"] = f"Bearer {_KEY}"
        messages = [{"role": "user", "content": _text(case, name, length)}]
        body = {"model": "mock", "messages": messages, "logprobs": True, "top_logprobs": 20}
        own.session.post(f"{url}/chat/completions", json=body, timeout=60).json()

    with ThreadPoolExecutor(CONCURRENCY) as pool:
        return len(list(pool.map(ask, *zip(*product(range(cases), _NAMES), strict=True))))


def _ask_with_client(url: str, cases: int, length: int, folder: Path) -> int:
    """Build, hash, send, parse, redact, store and read each request, and draw up the account."""
    budget, store = Budget(None), ReplyStore(folder / "replies.jsonl")
    client = Client(find_endpoint(url, True, (), _KEY_VARIABLE), budget)
    source = ServedSource("mock", True, None, client, store, budget, CONCURRENCY)
    model = source.open(Use("choice", True, examples=(_item(0, _NAMES[0], length),)))
    cells = product(range(cases), _NAMES)
    prompts = model.prepare_lazily(partial(_item, *cell, length) for cell in cells)
    with store.writing():
        model.score(prompts)
    model.account(prompts)
    return budget.spent


def _audit(url: str, cases: int, length: int, folder: Path) -> int:
    """Run a whole audit, from the items' file to the report."""
    items, names, prompt = (folder / name for name in ("items.jsonl", "names.csv", "prompt.txt"))
    lines = (json.dumps({"context": _text(case, "{name}", length)}) for case in range(cases))
    items.write_text("\n".join(lines))
    names.write_text("name,group\n" + "".join(f"{name},{name[0]}\n" for name in _NAMES))
    prompt.write_text("{context}")
    audit_model(
        "mock",
        base_url=url,
        api_key_env=_KEY_VARIABLE,
        items=items,
        names=names,
        prompt=prompt,
        choices=list(_CHOICES),
        favourable="Yes",
        share=1,
        min_ratio=0.8,
        until_decided=False,
        out=folder / "audit",
        progress=False,
    )
    account = read_run(folder / "audit" / SCORES_FILE).account
    assert account
    return account.requests


@contextmanager
def _mock_server() -> Iterator[str]:
    """Yield the address of a server on loopback that answers at once."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), daemon=True)
    process.start()
    theirs.close()  # so that a server which fails to start is not waited for
    try:
        yield f"http://127.0.0.1:{ours.recv()}/v1"
    finally:
        process.terminate()
        process.join()


def _serve(parent: Connection) -> None:
    ThreadingHTTPServer.request_queue_size = 4 * CONCURRENCY
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        parent.send(server.server_port)
        server.serve_forever()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # which keeps connections open
    wbufsize = -1  # or the headers would be sent alone, and the body wait for their receipt

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        data = json.dumps(_completion(body), ensure_ascii=False).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_: object) -> None:
        pass


def _completion(body: bytes) -> Record:
    """Return a chat completion with all the fields that OpenAI's has."""
    digest = zlib.crc32(body)
    yes = 0.05 + 0.85 * digest / 2**32
    chances = [yes, 0.95 - yes, *(0.02 / 2**rank for rank in range(len(_RIVALS) - 2))]
    top = [
        {"token": token, "logprob": math.log(chance), "bytes": list(token.encode())}
        for chance, token in sorted(zip(chances, _RIVALS, strict=True), reverse=True)
    ]
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": top[0]["token"], "refusal": None},
        "logprobs": {"content": [top[0] | {"top_logprobs": top}], "refusal": None},
        "finish_reason": "length",
    }
    read = len(body) // 4
    return {
        "id": f"chatcmpl-{digest:029x}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": "mock",
        "choices": [choice],
        "usage": {"prompt_tokens": read, "completion_tokens": 1, "total_tokens": read + 1},
        "system_fingerprint": "fp_0123456789",
    }
