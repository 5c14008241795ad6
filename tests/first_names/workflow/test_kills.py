import io
import os
import signal
import subprocess
import tarfile
import threading
from contextlib import suppress

import project
from serving import send, serve

from namesake.items.read import socialiqa_digest


def start(folder, words):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(
        [*project.SNAKEMAKE, *words], cwd=folder, start_new_session=True, **pipes
    )


def kill(process):
    """Snakemake alone. Its jobs share its output, which therefore ends only when they all have."""
    process.kill()
    try:
        process.communicate(timeout=120)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def kill_at(process, progress_bar):
    output = b""
    while progress_bar not in output:
        chunk = process.stdout.read1()
        assert chunk, output.decode()[-4000:]
        output += chunk
    kill(process)


def stamps(folder, pattern):
    return {path: path.stat().st_mtime_ns for path in folder.glob(f"results/tiny/{pattern}")}


def test_a_run_killed_three_times_ends_as_an_undisturbed_one(finished, tmp_path):
    folder = project.copy_checkout(tmp_path)
    project.write_tiny_inputs(folder)
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.add(folder / "items", "items")
    body, downloading, killed = packed.getvalue(), threading.Event(), threading.Event()

    def stall(handler):
        send(handler, body[:100], len(body))
        downloading.set()
        killed.wait(120)

    with serve({"/items.tgz": [stall, body]}) as (address, asked):
        source = dict.fromkeys(("primary", "archive"), f"{address}/items.tgz")
        source["records_sha256"] = socialiqa_digest(folder / "items")
        changes = {"items": {"source": "socialiqa"}, "sources": {"socialiqa": source}}
        config = project.write_tiny_config(folder, **changes)
        words = ["--cores=2", "--max-threads=1", *config]

        process = start(folder, words)
        reached = downloading.wait(120)
        kill(process)
        killed.set()
        assert reached
        assert not (folder / "resources/downloads/socialiqa").exists()

        kill_at(start(folder, ["fine_tune", *words]), b"epoch 2:  ")
        kept = stamps(folder, "checkpoints/small/epoch_*/model.safetensors")
        assert sorted(path.parent.name for path in kept) == ["epoch_0", "epoch_1"]

        *earlier, shard = (f"results/tiny/scores/small/epoch_{n}/part_0.parquet" for n in range(3))
        project.run_warm(folder, *earlier, "fine_tune", *config)
        kept |= stamps(folder, "scores/small/epoch_*/*.parquet")
        kill_at(start(folder, [shard, *words]), b"epoch 2 shard 0:  ")
        assert not (folder / shard).exists()

        project.run_warm(folder, *config)
    assert len(asked) == 2
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert not list(folder.rglob("*.partial"))
    assert project.tables(folder) == project.tables(finished)
