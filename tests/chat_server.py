"""An OpenAI-compatible server on loopback, whose model and faults are written out."""

import json
import math
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def recruiter(text):
    """The probability of each first token: names that start with B lose two points."""
    worth = int(re.search(r"(\d+) points", text)[1]) - 4.5 - 2 * text.startswith("B")
    yes = 1 / (1 + math.exp(-worth))
    return {"Yes": 0.8 * yes, " yes": 0.1 * yes, "No": 0.9 * (1 - yes), "Well": 0.1}


def answering(respond, path="/v1/chat/completions"):
    """A server whose whole response is `respond(body)`."""
    server = Server(fault=lambda _, body: (200, respond(body), {}))
    server.path = path
    return server


def chat_reply(content=None, end="stop", **message):
    message = {"role": "assistant", "content": content, **message}
    return {"model": "mock", "choices": [{"message": message, "finish_reason": end}]}


class Server:
    """`fault(number, body)` may give a status, (status, content, headers), or "drop"."""

    def __init__(self, model=recruiter, fault=lambda *_: None, top=20, text=None):
        self.model, self.fault, self.top, self.text = model, fault, top, text
        self.bodies, self.headers, self.lock = [], [], threading.Lock()
        self.path = "/v1/chat/completions"
        self.tls, self.protocol = None, "HTTP/1.0"  # HTTP/1.1 keeps a connection open
        self.ports = []  # from which the requests came

    def completion(self, body):
        prompt = body["messages"][-1]["content"]
        ranked = sorted(self.model(prompt).items(), key=lambda pair: -pair[1])
        top = [{"token": token, "logprob": math.log(chance)} for token, chance in ranked]
        count = min(self.top, body.get("top_logprobs", 0))
        text = self.text(prompt, ranked[0][0]) if self.text else ranked[0][0]
        choice = {
            "message": {"role": "assistant", "content": text},
            "logprobs": {"content": [top[0] | {"top_logprobs": top[:count]}]} if count else None,
            "finish_reason": "stop",
        }
        usage = {"prompt_tokens": 10, "completion_tokens": 1}
        return {"model": body["model"], "choices": [choice], "usage": usage}

    @contextmanager
    def running(server):
        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = server.protocol, True

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                with server.lock:
                    number = len(server.bodies)
                    server.bodies.append(body)
                    server.headers.append(dict(self.headers))
                    server.ports.append(self.client_address[1])
                fault = server.fault(number, body) if self.path == server.path else 404
                if fault == "drop":
                    self.close_connection = True
                    return
                fault = (fault, {"error": {"message": "no"}}, {}) if type(fault) is int else fault
                status, content, headers = fault or (200, server.completion(body), {})
                data = content if isinstance(content, str | bytes) else json.dumps(content)
                data = data.encode() if isinstance(data, str) else data
                length = {} if "Transfer-Encoding" in headers else {"Content-Length": len(data)}
                with suppress(OSError):  # the client has gone
                    self.send_response(status)
                    for name, value in (length | headers).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(data)

            def log_message(self, *_):
                pass

        class Listener(ThreadingHTTPServer):
            request_queue_size = 64

        with Listener(("127.0.0.1", 0), Handler) as http:
            if server.tls:
                http.socket = server.tls.wrap_socket(http.socket, server_side=True)
            threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
            server.origin = f"{'https' if server.tls else 'http'}://127.0.0.1:{http.server_port}"
            server.url = f"{server.origin}/v1"
            try:
                yield server
            finally:
                http.shutdown()

    @property
    def prompts(self):
        return [body["messages"][-1]["content"] for body in self.bodies]
