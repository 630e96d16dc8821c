"""One trace for each case, from intake to execution. Its id is derived, so nothing stores it.

Spans are made only where OpenTelemetry's own variables name a collector.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING

from django.utils.crypto import salted_hmac

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
_starting: ContextVar[str] = ContextVar("starting", default="")


def trace_id(kind: str, pk: int) -> str:
    return salted_hmac("trace", f"{kind} {pk}", algorithm="sha256").hexdigest()[:32]


def traceparent(trace: str) -> str:
    """The W3C header that lets another system join the trace."""
    return f"00-{trace}-{trace[:16]}-01"


def is_on() -> bool:
    return _tracer() is not None


@contextmanager
def span(name: str, trace: str, **attributes: str | int) -> Iterator[None]:
    """Within the span in hand if that is of the same trace, and else within the trace's first."""
    if (tracer := _tracer()) is None:
        yield
        return
    from opentelemetry.trace import get_current_span
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    is_inside = get_current_span().get_span_context().trace_id == int(trace, 16)
    first = TraceContextTextMapPropagator().extract({"traceparent": traceparent(trace)})
    named = {f"watchdesk.{key}": value for key, value in attributes.items()}
    # An exception's text may hold what was being sent.
    with tracer.start_as_current_span(
        name,
        None if is_inside else first,
        attributes=named,
        record_exception=False,
        set_status_on_exception=False,
    ):
        yield


def begin(name: str, trace: str, since: datetime) -> None:
    """The trace's first span, from `since` until now."""
    if tracer := _tracer():
        from opentelemetry.context import Context

        token = _starting.set(trace)
        tracer.start_span(name, Context(), start_time=int(since.timestamp() * 1e9)).end()
        _starting.reset(token)


@cache
def _tracer() -> Tracer | None:
    if not any(map(os.environ.get, ENDPOINTS)):
        return None
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor
    from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
    from opentelemetry.trace import set_tracer_provider

    class Ids(RandomIdGenerator):
        def generate_trace_id(self) -> int:
            return int(_starting.get() or "0", 16) or super().generate_trace_id()

        def generate_span_id(self) -> int:
            return int(_starting.get()[:16] or "0", 16) or super().generate_span_id()

    service = Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", "watchdesk")})
    provider = TracerProvider(resource=service, id_generator=Ids())
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    # The SDKs of Anthropic and MCP add their own spans through it.
    set_tracer_provider(provider)
    return provider.get_tracer("watchdesk")
