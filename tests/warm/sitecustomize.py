"""Python runs this as it starts. It hands a workflow's job over to server.py."""

import os
import runpy
import sys

if sys.argv[0].endswith("namesake/jobs/launch.py") and "--serve" not in sys.argv:
    os._exit(runpy.run_path(os.environ["WARM_CODE"])["hand_over"](os.environ["WARM_SERVER"]))
