"""Measure the peak memory of a scoring job, with some items and with ten times as many."""

import multiprocessing
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch

from namesake.audit.design.design import Design
from namesake.audit.scoring.driver import Driver
from namesake.audit.store.scores import ScoringRun
from namesake.bench.cases import Workload
from namesake.bench.timing import Row, peak_bytes


def measure_memory(workload: Workload) -> Iterator[Row]:
    designs = [workload.design(times) for times in (1, 10)]
    for name in workload.case_names():
        for design in designs:
            # A process's peak never falls, so each measurement needs a new one.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                yield process.submit(_peak, workload, name, design).result()


def _peak(workload: Workload, name: str, design: Design) -> Row:
    scorer, _ = workload.scorer(name, design)
    with tempfile.TemporaryDirectory() as folder:
        driver = Driver(scorer, design, ScoringRun(model=name))
        driver.write(Path(folder, "scores.parquet"), range(len(design.templates)))
    on_gpu = scorer.model.device.type == "cuda"
    return {
        "case": name,
        "items": design.cell_count(range(len(design.templates))),
        "peak_mb": peak_bytes() // 10**6,
        "gpu_peak_mb": torch.cuda.max_memory_allocated() // 10**6 if on_gpu else 0,
    }
