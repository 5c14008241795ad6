"""A web server on loopback that gives scripted answers."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serve(script):
    """`script` maps a path to its answers in turn, the last of which repeats.

    An answer is a body, a status, or a function of the handler. Yields the address and the paths
    asked for.
    """
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answers = script.get(self.path, [404])
            answer = answers[min(asked.count(self.path), len(answers) - 1)]
            asked.append(self.path)
            if callable(answer):
                answer(self)
            elif isinstance(answer, int):
                self.send_error(answer)
            else:
                send(self, answer, len(answer))

        def do_HEAD(self):
            self.do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()


def send(handler, body, stated_length):
    handler.send_response(200)
    handler.send_header("Content-Length", str(stated_length))
    handler.end_headers()
    handler.wfile.write(body)
    handler.wfile.flush()
