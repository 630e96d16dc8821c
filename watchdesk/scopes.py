"""Which calls each scope opens. A call that is not listed is closed to every scoped token."""

from django.http import HttpRequest
from ninja.security import HttpBearer

from accounts import tokens
from accounts.models import Scope, User
from common.errors import Forbidden

CALLS = {
    Scope.READ: {
        "GET cases",
        "GET cases/<id>",
        "GET cases/<id>/investigation",
        "GET runs/<id>",
        "GET runbooks",
        "GET requests/<id>",
        "GET queues/<name>/misses",
        "GET actions",
        "GET proposals/<id>",
    },
    Scope.TRIAGE: {
        "POST cases/<id>/verdict",
        "POST cases/<id>/resolve",
        "POST cases/<id>/claim",
        *(f"POST cases/<id>/{deed}" for deed in ("undo", "reopen", "release", "assign", "snooze")),
        *(f"POST cases/<id>/{deed}" for deed in ("comments", "move", "merge", "split-off")),
        "POST verdicts",
        "POST cases/<id>/route",
        "POST cases/<id>/messages",
        "POST cases/<id>/investigation",
        "POST cases/<id>/questions",
    },
    Scope.PROPOSE: {
        "GET actions",
        "GET proposals/<id>",
        "POST proposals",
        "POST proposals/<id>/comments",
        "POST proposals/<id>/edit",
        "POST proposals/<id>/escalate",
        "POST proposals/<id>/withdraw",
        "POST proposals/<id>/claim",
        "POST proposals/<id>/report",
    },
    Scope.DECIDE: {
        "GET proposals/<id>",
        "POST proposals/<id>/decisions",
        "POST proposals/<id>/comments",
        "POST proposals/<id>/undo",
        "POST proposals/<id>/settle",
        "POST queues/<name>/closing",
    },
    Scope.SEND: {
        "POST alerts",
        "POST requests",
        "GET requests/<id>",
        "POST requests/<id>/messages",
    },
    Scope.EXPORT: {"GET exports/cases", "GET exports/trail", "GET exports/pack"},
}


class UserBearer(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        found = tokens.use(token)
        if found and found.scopes:
            _require_scope(request, found.scopes)
        return found.user if found else None


def _require_scope(request: HttpRequest, held: list[str]) -> None:
    route = request.resolver_match.route if request.resolver_match else ""
    call = f"{request.method} {route.removeprefix('api/v1/')}"
    opening = [scope.value for scope, calls in CALLS.items() if call in calls]
    if set(opening).isdisjoint(held):
        needs = f"the scope {' or '.join(opening)}" if opening else "a token with no scopes"
        raise Forbidden(f"This call needs {needs}. This token has: {', '.join(held)}.")
