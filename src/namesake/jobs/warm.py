"""Run a workflow's jobs in forks of one process, which imports each library once.

Importing torch and transformers takes several seconds, often longer than a job's own work.
"""

import gc
import json
import os
import secrets
import signal
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn, TypedDict

FLAG = "--warm="
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")}


class _Job(TypedDict):
    words: list[str]
    folder: str
    environment: dict[str, str]


def new_address() -> str:
    """Return a name for one of Linux's abstract sockets, which leave no file behind."""
    return f"namesake-{secrets.token_hex(8)}"


def start_server(command: list[str], address: str) -> subprocess.Popen[bytes]:
    """Run `command` with the socket's number. It ends once its standard input is closed."""
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"\0{address}")
        listener.listen()
        return subprocess.Popen(
            [*command, str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            # A fork inherits neither a pool of threads nor the use of a GPU.
            env=os.environ | _ONE_THREAD | {"CUDA_VISIBLE_DEVICES": ""},
        )


def hand_over(address: str) -> int | None:
    """Have the server do this process's work. Return its status, or None with no server."""
    words = [word for word in sys.argv if not word.startswith(FLAG)]
    job = _Job(words=words, folder=str(Path.cwd()), environment=dict(os.environ))
    with socket.socket(socket.AF_UNIX) as connection:
        if connection.connect_ex(f"\0{address}") or not _is_same_user(connection):
            return None
        socket.send_fds(connection, [b"."], [0, 1, 2])
        connection.sendall(json.dumps(job).encode() + b"\n")
        if not (status := connection.recv(1)):
            print("error: the job's process was killed, perhaps for memory", file=sys.stderr)
        return status[0] if status else 1


def serve(
    descriptor: int, prepare: Callable[[list[str]], None], run: Callable[[], int]
) -> NoReturn:
    """For each job, call `prepare` with its command line, then fork and call `run`."""
    listener = socket.socket(fileno=descriptor)
    end_after(lambda: os.read(0, 1))
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    while True:
        with listener.accept()[0] as connection:
            if not _is_same_user(connection):
                continue
            streams = socket.recv_fds(connection, 1, 3)[1]
            with connection.makefile() as lines, suppress(ValueError):  # its sender may be killed
                job = json.loads(lines.readline())
                prepare(job["words"])
                gc.freeze()  # or each fork's collector would copy all of this memory
                if (child := os.fork()) == 0:
                    listener.close()
                    _run_in_fork(connection, streams, job, run)
                threading.Thread(target=os.waitpid, args=(child, 0), daemon=True).start()
            for stream in streams:
                os.close(stream)


def _is_same_user(connection: socket.socket) -> bool:
    """Check who is at the other end, since any user can reach an abstract socket."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    _process, user, _group = struct.unpack("iII", credentials)
    return user == os.geteuid()


def _run_in_fork(
    connection: socket.socket, streams: list[int], job: _Job, run: Callable[[], int]
) -> NoReturn:
    try:
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        os.chdir(job["folder"])
        os.environ.clear()
        os.environ.update(job["environment"])
        sys.argv, sys.stdin = job["words"], os.fdopen(os.dup(0))
        end_after(lambda: connection.recv(1))
        status = run()
        sys.stdout.flush()
        connection.send(bytes([status]))
    except Exception:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(0)


def end_after(wait: Callable[[], object]) -> None:
    """End this process as soon as `wait` returns."""

    def watch() -> None:
        with suppress(OSError):
            wait()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
