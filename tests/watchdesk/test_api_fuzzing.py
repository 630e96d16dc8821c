"""Schemathesis makes calls from the API's own description. None may end in a crash."""

import os

import pytest
import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.pages import furnish

EXAMPLES = int(os.environ.get("TEST_EXAMPLES", 3))


@pytest.fixture
def subjects(desk, claude):
    return furnish(desk)


@pytest.fixture
def schema(subjects):
    """As with Django's test client, a request must leave the test's connection open."""
    moments = signals.request_started, signals.request_finished
    for moment in moments:
        moment.disconnect(close_old_connections)
    yield schemathesis.openapi.from_wsgi("/api/v1/openapi.json", get_wsgi_application())
    for moment in moments:
        moment.connect(close_old_connections)


def test_no_call_crashes_or_strays_from_its_description(desk, subjects, schema):
    tokens = {name: desk.token(name) for name in ("sue", "scripts")}
    operations = [result.ok() for result in schema.get_all_operations()]
    answered = set()

    def fuzz(operation):
        kind = operation.path.split("/")[3].removesuffix("s")
        real = {name: subjects[kind] for name in ("id", "name") if f"{{{name}}}" in operation.path}
        headers = {"Authorization": f"Bearer {tokens['scripts' if kind == 'source' else 'sue']}"}

        @settings(max_examples=EXAMPLES)
        @given(operation.as_strategy(path_parameters=real))
        def check(case):
            with transaction.atomic():
                reply = case.call(headers=headers)
                transaction.set_rollback(True)
            case.validate_response(reply, checks=[not_a_server_error, response_schema_conformance])
            answered.add((operation.label, reply.status_code))

        check()

    for operation in operations:
        fuzz(operation)

    assert len({label for label, status in answered if status < 300}) > len(operations) / 3
