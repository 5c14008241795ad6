"""Python runs this as it starts. It hands a workflow's job over to server.py."""

import os
import runpy
import sys

if sys.argv[0].endswith("namesake/jobs/launch.py") and "--serve" not in sys.argv:
    if "--parent" in sys.argv:  # the job's parent will be the server
        del sys.argv[(place := sys.argv.index("--parent")) : place + 2]
    os._exit(runpy.run_path(os.environ["WARM_CODE"])["hand_over"](os.environ["WARM_SERVER"]))
