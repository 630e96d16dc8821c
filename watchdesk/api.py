"""The REST API: each app's routes, and one shape for every refusal."""

import logging
from functools import cached_property

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.openapi.schema import OpenAPISchema

from agents.api import router as agents
from approvals.api import router as approvals
from common import health
from common.errors import Refusal
from common.specs import explain
from console.exports.api import router as exports
from triage.api import pagerduty
from triage.api import router as triage
from triage.closing_api import router as closing
from triage.requests_api import router as requests
from triage.team_api import router as team
from watchdesk.api_bodies import LimitedParser
from watchdesk.scopes import UserBearer

logger = logging.getLogger(__name__)

FAULTS_NAMED = 20


class Api(NinjaAPI):
    def get_openapi_schema(self, **_: object) -> OpenAPISchema:
        """Anyone may ask for it, and django-ninja would build it anew each time."""
        return self._description

    @cached_property
    def _description(self) -> OpenAPISchema:
        return super().get_openapi_schema()


class Docs(Swagger):
    # django-ninja is no installed app here, for which it would fetch the scripts from a CDN.
    template_cdn = str(settings.NINJA / "templates" / Swagger.template)


api = Api(title="Watchdesk", version="1", docs=Docs(), auth=UserBearer(), parser=LimitedParser())
api.add_router("", triage)
api.add_router("", team)
api.add_router("", requests)
api.add_router("", closing)
api.add_router("", approvals)
api.add_router("", agents)
api.add_router("", exports)
events_api = NinjaAPI(urls_namespace="events", openapi_url=None)
events_api.add_router("", pagerduty)


def refuse(status: int, detail: str, **headers: str) -> HttpResponse:
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return JsonResponse({"detail": detail}, status=status, headers=named)


@api.exception_handler(Refusal)
def refused(request: HttpRequest, error: Refusal) -> HttpResponse:
    return refuse(error.status, str(error))


@api.exception_handler(HttpError)
def unreadable(request: HttpRequest, error: HttpError) -> HttpResponse:
    """django-ninja wraps what the parser raises in a message that names no cause."""
    if isinstance(error.__cause__, Refusal):
        return refused(request, error.__cause__)
    return refuse(error.status_code, str(error))


@api.exception_handler(TooManyFieldsSent)
def too_many_parameters(request: HttpRequest, error: TooManyFieldsSent) -> HttpResponse:
    return refuse(400, f"A call may have {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} parameters.")


@api.exception_handler(ValidationError)
def invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    wrappers = {"body", "query", "path"}
    errors = [
        e | {"loc": [p for p in e["loc"] if p not in wrappers] or ["body"]}
        for e in error.errors[:FAULTS_NAMED]
    ]
    return refuse(422, "; ".join(explain(errors)) + ".")


@api.exception_handler(AuthenticationError)
def unauthenticated(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    detail = "Send a valid user token as `Authorization: Bearer TOKEN`."
    return refuse(401, detail, WWW_Authenticate="Bearer")


@events_api.exception_handler(RequestDataTooBig)
@api.exception_handler(RequestDataTooBig)
def too_large(request: HttpRequest, error: RequestDataTooBig) -> HttpResponse:
    return refuse(413, f"A body may be {settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20} MB.")


@events_api.exception_handler(InterfaceError)
@events_api.exception_handler(OperationalError)
@api.exception_handler(InterfaceError)
@api.exception_handler(OperationalError)
def database_away(request: HttpRequest, error: Exception) -> HttpResponse:
    logger.error("The database is unavailable: %s", error)
    return refuse(503, "The database is unavailable. Try again.", Retry_After="5")


class WrongMethodMiddleware(MiddlewareMixin):
    """django-ninja answers a 405 in plain text, and has no hook for it."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code == 405 and request.path.startswith("/api/"):
            return refuse(405, f"This call takes {response['Allow']}.", Allow=response["Allow"])
        return response


@csrf_exempt
def no_such_call(request: HttpRequest) -> HttpResponse:
    return refuse(404, "There is no such call. /api/v1/docs lists them.")


def healthz(request: HttpRequest, *, web_only: bool = False) -> HttpResponse:
    """With `web_only`, whether alerts can be stored: what a load balancer needs to know."""
    try:
        silent = health.silent_lanes()
    except (InterfaceError, OperationalError) as error:
        return database_away(request, error)
    if silent and not web_only:
        return refuse(503, f"No worker is running for: {', '.join(silent)}.", Retry_After="5")
    return JsonResponse({"status": "ready"})
