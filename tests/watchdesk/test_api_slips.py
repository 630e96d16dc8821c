"""What is mistyped in a call is refused in words, and never ignored."""

import pytest

from watchdesk.api import api


@pytest.mark.parametrize(
    ("path", "body", "detail"),
    [
        (
            "/cases/{}/verdict",
            {"verdict": "noise", "notes": "x"},
            "body: there is no field 'notes'; it takes note, version, verdict.",
        ),
        ("/cases/{}/claim", {"note": "x"}, "there is no field 'note'; it takes none"),
        ("/cases/{}/reopen", ["x"], "it must be a JSON object"),
        ("/cases/{}/reopen", {"\ud800": 1}, "there is no field"),
        ("/verdicts", {"verdict": "noise", "cases": [{"v": 1}]}, "cases.0: there is no field 'v'"),
        ("/cases?status=closed", None, "no parameter 'status'; it takes state, q, limit, cursor."),
        ("/cases?state=opn", None, "state: Input should be 'new', 'open' or 'closed'."),
        ("/cases?cursor=null", None, "cursor: give the last page's `next`, or leave it out"),
        ("/exports/cases?status=closed", None, "there is no parameter 'status'"),
        ("/exports/trail?queue=a b", None, "a queue's name has only letters"),
    ],
)
def test_a_slip_is_named_and_changes_nothing(desk, path, body, detail):
    case = desk.alert()

    reply = desk.call("ana", path.format(case.pk), body)

    assert reply.status_code == 422
    assert detail in reply.json()["detail"]
    assert desk.cases()[0].version == case.version


def test_empty_parameters_and_bodies_are_still_taken(desk):
    case = desk.alert()

    assert len(desk.call("ana", "/cases?state=&q=&limit=&cursor=").json()["items"]) == 1
    for body in {}, b"", b"null":
        assert desk.call("ana", f"/cases/{case.pk}/claim", body).status_code == 200


def test_no_call_but_those_for_alerts_takes_a_field_that_it_does_not_know():
    schema = api.get_openapi_schema()
    for path, operations in schema["paths"].items():
        if "post" in operations and not path.endswith("/alerts"):
            body = operations["post"]["requestBody"]["content"]["application/json"]["schema"]
            name = body.get("anyOf", [body])[0]["$ref"].rpartition("/")[2]
            assert schema["components"]["schemas"][name]["additionalProperties"] is False, path
