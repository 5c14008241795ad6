"""The script that every rule runs: `python -P launch.py STEP --log FILE < ARGUMENTS.json`."""

import argparse
import importlib.util
import json
import logging
import os
import pkgutil
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

logger = logging.getLogger("namesake")

# The parts that a library imports only on first use, which every fork would import again.
_LAZY_PARTS = {
    "transformers": ("transformers:AutoTokenizer", "transformers:GPT2Model"),
    "matplotlib": ("matplotlib.backends.backend_agg", "matplotlib.backends.backend_pdf"),
}


def main() -> int:
    _import_package()
    from namesake.jobs import warm

    if sys.argv[1:2] == ["--serve"]:
        warm.serve(int(sys.argv[2]), _import_step, _run_step)
    options = _parse_options()
    if options.worker:  # It inherits a pipe from the job, which closes when the job is killed.
        warm.end_after(partial(os.read, 0, 1))
    elif options.parent:
        warm.end_after(partial(_wait_to_be_orphaned, options.parent))
    status = warm.hand_over(options.warm) if options.warm else None
    return _run_step() if status is None else status


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", help="module:function, within namesake")
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--gpus", type=int, default=0)
    parser.add_argument("--gpu-locks", type=Path, help="absent where a scheduler assigns GPUs")
    parser.add_argument(
        "--worker", metavar="JSON", help="the arguments, for one of several processes"
    )
    parser.add_argument("--parent", type=int, help="the process that this one must not outlive")
    parser.add_argument("--warm", metavar="SOCKET", help="the server that has done the imports")
    return parser.parse_args()


def _run_step() -> int:
    options = _parse_options()
    arguments = options.worker or sys.stdin.read()

    _start_logging(options.log)
    from namesake.errors import NamesakeError

    try:
        if not options.worker:
            _claim_hardware(options)
            if options.processes > 1:
                return _start_workers(options.processes, arguments)
        from namesake.jobs.steps import call_step

        call_step(pkgutil.resolve_name(f"namesake.{options.step}"), **json.loads(arguments))
    except (NamesakeError, OSError) as error:
        logger.error("error: %s", error)
        return 1
    except Exception:
        logger.exception("%s failed", options.step)
        return 1
    return 0


def _import_step(words: list[str]) -> None:
    from namesake.collector import uncollected

    with suppress(Exception), uncollected():  # the job meets any error again, and logs it
        pkgutil.resolve_name(f"namesake.{words[1]}")
        for library, parts in _LAZY_PARTS.items():
            for part in parts if library in sys.modules else ():
                pkgutil.resolve_name(part)
        if mappings := sys.modules.get("transformers.conversion_mapping"):
            mappings.get_checkpoint_conversion_mapping("")  # the first call compiles 1,000 patterns


def _start_logging(log: Path) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    handlers: list[logging.Handler] = [logging.StreamHandler(), logging.FileHandler(log)]
    logging.basicConfig(format="%(message)s", handlers=handlers, force=True)
    logging.captureWarnings(True)
    logger.setLevel(logging.INFO)


def _wait_to_be_orphaned(parent: int) -> None:
    """Return once the parent has gone. An orphan would hold its GPU and race the next run."""
    while os.getppid() == parent:
        time.sleep(0.1)


def _import_package() -> None:
    """Import this copy of namesake, but none of its neighbours in the driver's site-packages."""
    spec = importlib.util.spec_from_file_location(
        "namesake", Path(__file__).parent.parent / "__init__.py"
    )
    assert spec and spec.loader
    sys.modules["namesake"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["namesake"])


def _claim_hardware(options: argparse.Namespace) -> None:
    """Hold this process to the threads and GPUs that its rule asked for."""
    from namesake.jobs.gpus import check_gpus, lease_gpus, visible_gpus

    threads = str(max(1, options.threads // options.processes))
    os.environ.update(OMP_NUM_THREADS=threads, MKL_NUM_THREADS=threads, RAYON_NUM_THREADS=threads)
    if torch := sys.modules.get("torch"):  # it reads those variables only as it is imported
        torch.set_num_threads(int(threads))
    if not options.gpus:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    elif options.gpu_locks and (gpus := visible_gpus()):
        leased = lease_gpus(options.gpus, gpus, options.gpu_locks)
        os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(leased)
    # Without a scheduler, a rule takes a GPU only where the machine has one.
    if options.gpus and (not options.gpu_locks or visible_gpus()):
        check_gpus(options.gpus)


def _start_workers(count: int, arguments: str) -> int:
    # `accelerate launch` starts a single process on a CPU. --standalone picks a free port.
    torchrun = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    worker = ["--no-python", "--", sys.executable, "-P", *sys.argv, "--worker", arguments]
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    with subprocess.Popen(
        [sys.executable, *torchrun, f"--nproc-per-node={count}", *worker],
        env={"GLOO_SOCKET_IFNAME": loopback, **os.environ},
        stdin=subprocess.PIPE,
    ) as workers:
        return workers.wait()


if __name__ == "__main__":
    sys.exit(main())
