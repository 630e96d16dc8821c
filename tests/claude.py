"""A scripted Messages API on loopback. It refuses what the documented one refuses."""

import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

KEY = "dummy-key-for-tests"
PARAMETERS = {"model", "max_tokens", "messages", "system", "tools", "tool_choice", "cache_control"}
NOT_IN_STRICT_SCHEMAS = {"minimum", "maximum", "minLength", "maxLength", "maxItems", "multipleOf"}
ids = count(1)


@dataclass
class Turn:
    content: list
    stop_reason: str = "tool_use"
    usage: dict = field(default_factory=dict)


@dataclass
class Fault:
    status: int
    headers: dict = field(default_factory=dict)


HANG = object()


def call(tool, /, **arguments):
    return {"type": "tool_use", "id": f"toolu_{next(ids)}", "name": tool, "input": arguments}


def calls(*blocks):
    return Turn(list(blocks))


def text(words, stop_reason="end_turn"):
    return Turn([{"type": "text", "text": words}], stop_reason)


class Asked(dict):
    """One request, as a model would read it."""

    @property
    def tools(self):
        return {tool["name"]: tool for tool in self["tools"]}

    @property
    def results(self):
        blocks = [b for turn in self["messages"] if turn["role"] == "user" for b in turn["content"]]
        texts = [(b.get("content") or b["text"], b.get("is_error", False)) for b in blocks]
        return [json.loads(t) | {"is_error": error} for t, error in texts if t.startswith("{")]

    def result(self, tool):
        return [each for each in self.results if each["tool"] == tool][-1]

    def cite(self, tool, quote, claim="A fact.", against=None):
        other = self.result(against)["id"] if against else ""
        row = {"claim": claim, "result": self.result(tool)["id"], "quote": quote}
        return row | {"disagrees_with": other}

    @property
    def words(self):
        return json.dumps(self, ensure_ascii=False)


def signature(body, turns):
    prefix = [body["system"], body["tools"], body["messages"][:turns]]
    return hashlib.sha256(json.dumps(prefix, sort_keys=True).encode()).hexdigest()


def thought(asked):
    """Valid only after the instructions, tools and messages that it followed."""
    return {"type": "thinking", "thinking": "Hm.", "signature": signature(asked, None)}


def require(condition, rule):
    if not condition:
        raise ValueError(rule)


def check_strict(schema):
    if isinstance(schema, dict):
        require(not schema.keys() & NOT_IN_STRICT_SCHEMAS, "a strict schema has no bounds")
        if schema.get("type") == "object":
            require(schema.get("additionalProperties") is False, "strict objects are closed")
    if isinstance(schema, dict | list):
        for part in schema.values() if isinstance(schema, dict) else schema:
            check_strict(part)


def check(body):
    json.dumps(body, ensure_ascii=False).encode()
    require(body.keys() <= PARAMETERS, f"unknown parameters in {sorted(body)}")
    require(body["model"] and body["max_tokens"] > 0, "model and max_tokens are required")
    require(json.dumps(body).count('"cache_control"') <= 4, "at most 4 cache marks")
    names = [tool["name"] for tool in body["tools"]]
    require(len(set(names)) == len(names), "tool names must be unique")
    for tool in body["tools"]:
        require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool["name"]), "a tool's name is invalid")
        require(tool["input_schema"]["type"] == "object", "input_schema must be an object")
        schema = tool["input_schema"]
        require(not schema.keys() & {"anyOf", "oneOf", "allOf"}, "no choice at a schema's top")
        for name in schema.get("properties", {}):
            require(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name), "a property's name is invalid")
        if tool.get("strict"):
            check_strict(tool["input_schema"])
    require(body["messages"][0]["role"] == "user", "the first message is the user's")
    waiting = []
    for place, turn in enumerate(body["messages"]):
        kinds = [block["type"] for block in turn["content"]]
        require(kinds, "a message must have content")
        require(all(b["text"].strip() for b in turn["content"] if "text" in b), "blank text")
        answered = [b["tool_use_id"] for b in turn["content"] if b["type"] == "tool_result"]
        require(sorted(answered) == sorted(waiting), "each call needs one result, straight after")
        require(set(kinds[: len(answered)]) <= {"tool_result"}, "results come before text")
        for block in turn["content"]:
            if block["type"] == "thinking":
                require(block["signature"] == signature(body, place), "bound to another prefix")
        waiting = [block["id"] for block in turn["content"] if block["type"] == "tool_use"]
    require(not waiting, "the last calls have no results")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = Asked(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        has_key = self.headers["Authorization"] == f"Bearer {KEY}"
        if not (has_key and self.headers["anthropic-version"]):
            return self.fail(Fault(401))
        try:
            require(self.path == "/v1/messages", "no such path")
            check(body)
            server.asked.append(body)
            turn = server.next_turn(body)
        except Exception as error:
            server.faults.append(repr(error))
            return self.fail(Fault(400))
        if turn is HANG:
            return server.released.wait(60)
        if isinstance(turn, Fault):
            return self.fail(turn)
        message = {"id": f"msg_{next(ids)}", "type": "message", "role": "assistant"}
        message |= {"model": body["model"], "content": turn.content, "stop_sequence": None}
        usage = {"input_tokens": 1000, "output_tokens": 100} | turn.usage
        return self.send(200, message | {"stop_reason": turn.stop_reason, "usage": usage}, {})

    def fail(self, fault):
        kind = {429: "rate_limit_error", 529: "overloaded_error"}.get(fault.status, "api_error")
        error = {"type": "error", "error": {"type": kind, "message": "Scripted."}}
        self.send(fault.status, error, fault.headers)

    def send(self, status, body, headers):
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


class Claude(ThreadingHTTPServer):
    """Each turn of a script is a `Turn`, a `Fault`, `HANG`, or a function of the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.otherwise, self.asked, self.faults = [], None, [], []
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def will(self, *turns):
        self.script += turns

    def next_turn(self, asked):
        turn = self.script.pop(0) if self.script else self.otherwise
        require(turn, "the script has run out")
        return turn(asked) if callable(turn) else turn

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()


def finish(classification="real", *, cite=("case", "severity"), wipe=None, **changes):
    """The investigator's last turn."""
    next_step = {
        "option": "Wipe it" if wipe else "Look at it",
        "why": "The evidence says so.",
        "runbook": changes.pop("runbook", ""),
        "not_chosen": [{"option": "Wait", "why_not": "It would spread."}],
        "action": changes.pop("action", "wipe-laptop" if wipe else ""),
        "arguments_json": json.dumps({"host": wipe}) if wipe else "",
    }

    def turn(asked):
        answer = {
            "status": "answered",
            "summary": f"It is {classification}.",
            "classification": classification,
            "confidence": 0.99,
            "evidence": cite(asked) if callable(cite) else [asked.cite(*cite)],
            "missing": [],
            "question": "",
            "recommendation": next_step,
        }
        return calls(call("finish", **answer | changes))

    return turn
