"""The model's worker in real processes, against a scripted model."""

import os
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.claude import HANG, KEY, Claude, call, calls, finish
from tests.helpers import config
from tests.live.desk import eventually


@pytest.fixture
def collector():
    spans = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
                spans.extend(span for scope in resource.scope_spans for span in scope.spans)
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", spans
        server.shutdown()


@pytest.mark.promise(4)
@pytest.mark.any_size
def test_a_run_survives_kill_9_and_one_trace_runs_from_intake_to_execution(live, target, collector):
    desk = config()
    desk["actions"][0] |= {"http": {"url": target.url}, "proposers": ["agents"]}
    desk["tools"] = [{"name": "geo", "description": "Where?", "http": {"url": target.base}}]
    desk["agents"] = [{"name": "investigator", "timeout": "2s"}]
    target.live, (url, spans) = {"country": "Chile"}, collector
    with Claude() as claude:
        live.env |= {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": claude.url}
        live.env |= {"OTEL_EXPORTER_OTLP_ENDPOINT": url, "OTEL_BSP_SCHEDULE_DELAY": "50"}
        claude.will(calls(call("geo")), HANG, finish(wipe="pc-7", cite=("geo", "Chile")))
        live.apply(desk)
        live.start()
        worker = next(pid for pid, line in live.children().items() if "worker model" in line)

        live.send({"title": "Ransom note", "host": "pc-7"})
        eventually(lambda: len(claude.asked) == 2 and any("geo" in span.name for span in spans))
        os.kill(worker, signal.SIGKILL)

        (case,) = live.cases("state=open")
        path = f"/cases/{case['id']}/investigation"
        proposal = f"/proposals/{eventually(lambda: live.call('ana', path)['proposal_id'])}"
        assert (claude.asked[1], claude.faults) == (claude.asked[2], [])
        assert (len(target.reads), target.calls) == (1, [])
        decision = {"decision": "approve", "digest": live.call("sam", proposal)["digest"]}
        for name in "sam", "sue":
            live.call(name, f"{proposal}/decisions", decision)

        eventually(lambda: any(span.name == "execute wipe-laptop" for span in spans))
    assert {span.name for span in spans if span.trace_id.hex() == case["trace_id"]} >= {
        *("intake", "invoke_agent enricher", "invoke_agent investigator", "execute_tool geo"),
        *("chat claude-sonnet-5-6", "execute wipe-laptop"),
    }
