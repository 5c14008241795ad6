"""Python runs this as it starts. It hands a workflow's job over to server.py."""

import json
import os
import socket
import sys

if sys.argv[0].endswith("namesake/jobs/launch.py"):
    job = {"words": sys.argv, "folder": os.getcwd(), "environment": dict(os.environ)}  # noqa: PTH109
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(os.environ["WARM_SERVER"])
    socket.send_fds(connection, [b"."], [0, 1, 2])
    connection.sendall(json.dumps(job).encode() + b"\n")
    os._exit((connection.recv(1) or b"\1")[0])
