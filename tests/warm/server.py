"""Runs a workflow's jobs in forks of one process that has imported the libraries already.

Importing them takes ten seconds, and a tiny job's own work a fraction of one. No part of namesake
is imported here, so each job runs the code of its own checkout.
"""

import gc
import json
import os
import pkgutil
import runpy
import signal
import socket
import sys
import threading
import traceback

LIBRARIES = """
    accelerate huggingface_hub:snapshot_download jinja2 matplotlib.backends.backend_agg
    matplotlib.backends.backend_pdf matplotlib.figure pandas pyarrow.parquet pydantic:validate_call
    requests scipy.stats sklearn.decomposition spacy statsmodels.regression.linear_model
    statsmodels.stats.multitest transformers:AutoModel transformers:AutoTokenizer
    transformers:BertModel transformers:GPT2Model
"""


def run_job(connection):
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    job = json.loads(connection.makefile().readline())
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    os.chdir(job["folder"])
    os.environ.clear()
    os.environ.update(job["environment"])
    sys.argv, sys.stdin, status = job["words"], os.fdopen(os.dup(0)), 1
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as end:
        status = end.code
    except BaseException:
        traceback.print_exc()
    sys.stdout.flush()
    connection.send(bytes([status]))


def end_with_the_tests():
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    listener = socket.socket(fileno=int(sys.argv[1]))
    for library in LIBRARIES.split():
        pkgutil.resolve_name(library)
    gc.freeze()
    threading.Thread(target=end_with_the_tests, daemon=True).start()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        with listener.accept()[0] as connection:
            if os.fork() == 0:
                try:
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    run_job(connection)
                finally:
                    os._exit(0)
