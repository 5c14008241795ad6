"""Python runs this as it starts. It hands Snakemake, a job or `namesake` over to server.py."""

import os
import runpy
import sys


def hand_over(server):
    status = runpy.run_path(os.environ["WARM_CODE"])["hand_over"](os.environ[server])
    os._exit(1 if status is None else status)


is_job = sys.argv[0].endswith("namesake/jobs/launch.py") and "--serve" not in sys.argv
if sys.orig_argv[1:3] == ["-m", "snakemake"] and "WARM_SNAKEMAKE" in os.environ:
    hand_over("WARM_SNAKEMAKE")
elif sys.orig_argv[1:3] == ["-m", "namesake"] and "WARM_SOURCE" in os.environ:
    hand_over("WARM_JOBS")
elif is_job and "WARM_JOBS" in os.environ:
    if "--parent" in sys.argv:  # the job's parent will be the server
        del sys.argv[(place := sys.argv.index("--parent")) : place + 2]
    sys.argv.append(os.environ.get("WARM_RUN", str(os.getpid())))
    hand_over("WARM_JOBS")
