"""The ways of carrying an action out, as the config file declares them."""

from datetime import timedelta
from importlib.metadata import entry_points
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, field_validator, model_validator

from approvals import templating
from approvals.templating import Arguments
from common.errors import Invalid
from common.specs import Duration, FixedUrl, Spec, Text, Variable, hours, seconds, web_url

ENTRY_POINTS = "watchdesk.actions"
# With the grace that follows it, a lost call is known for lost within two minutes.
CallTime = Annotated[Duration, Field(le=seconds(60))]
OWN_HEADERS = ("authorization", "host", "content-", "transfer-", "idempotency-key", "webhook-")


class Target(Spec):
    timeout: CallTime = seconds(30)

    def describe(self, arguments: Arguments) -> str:
        """Where it goes. Raises `Invalid` if an argument does not fit its place."""
        raise NotImplementedError

    def templates(self) -> list[object]:
        return []

    @property
    def honours_key(self) -> bool:
        return False


class Request(Target):
    url: Text
    headers: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9-]+$")], Text] = {}
    # The variable that holds a bearer token.
    token_env: Variable | None = None

    @field_validator("url")
    @classmethod
    def fixed_host(cls, url: str) -> str:
        return web_url(url, placeholders=True)

    @field_validator("headers")
    @classmethod
    def not_our_own(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if name.lower().startswith(OWN_HEADERS):
                raise ValueError(f"Watchdesk sets {name} itself; a credential goes in token_env")
            if not (value.isascii() and value.isprintable()):
                raise ValueError(f"{name} must be plain ASCII")
        return headers

    def filled_headers(self, arguments: Arguments) -> dict[str, str]:
        return {name: templating.header(value, arguments) for name, value in self.headers.items()}

    def templates(self) -> list[object]:
        return [self.url, self.headers]


class Preview(Request):
    """A GET that answers with a JSON object. Someone waits for it, so it gets little time."""

    timeout: Annotated[Duration, Field(le=seconds(10))] = seconds(5)


class Http(Request):
    method: Literal["POST", "PUT", "PATCH", "DELETE"] = "POST"
    # With none, the body describes the proposal.
    body: JsonValue = None
    # The variable that holds the signing secret, if not the desk's own for this action.
    secret_env: Variable | None = None
    # The target promises to act once for each Idempotency-Key, so a lost call may be sent again.
    idempotent: bool = False

    def describe(self, arguments: Arguments) -> str:
        self.filled_headers(arguments)
        return f"{self.method} {templating.url(self.url, arguments)}"

    def templates(self) -> list[object]:
        return [*super().templates(), self.body]

    @property
    def honours_key(self) -> bool:
        return self.idempotent


class McpServer(Target):
    url: FixedUrl | None = None
    command: Annotated[list[Text], Field(min_length=1)] | None = None
    # Sent as a bearer token to a URL. A command gets the variable, and none of our others.
    token_env: Variable | None = None

    @model_validator(mode="after")
    def one_transport(self) -> Self:
        if bool(self.url) == bool(self.command):
            raise ValueError("give either url or command")
        return self


class Mcp(McpServer):
    tool: Text

    def describe(self, arguments: Arguments) -> str:
        return f"the MCP tool {self.tool} at {self.url or (self.command or [''])[0]}"


class Email(Target):
    to: Annotated[list[Text], Field(min_length=1)]
    subject: Text
    body: Text
    # The variable that holds the mail server's URL, if not the desk's own.
    smtp_env: Variable | None = None

    @field_validator("to")
    @classmethod
    def addresses(cls, to: list[str]) -> list[str]:
        try:
            return [each if "{" in each else templating.address(each, {}) for each in to]
        except Invalid as refusal:
            raise ValueError(str(refusal).removeprefix("arguments: ")) from refusal

    def recipients(self, arguments: Arguments) -> list[str]:
        return [templating.address(each, arguments) for each in self.to]

    def describe(self, arguments: Arguments) -> str:
        return f"an e-mail to {', '.join(self.recipients(arguments))}"

    def templates(self) -> list[object]:
        return [self.to, self.subject, self.body]


class Python(Target):
    entry_point: Text
    token_env: Variable | None = None

    def is_installed(self) -> bool:
        return bool(entry_points(group=ENTRY_POINTS, name=self.entry_point))

    def describe(self, arguments: Arguments) -> str:
        return f"the Python function {self.entry_point}"


class Caller(Target):
    """The proposer claims the approval, acts, and has `timeout` to report back."""

    timeout: Annotated[Duration, Field(le=hours(24))] = timedelta(minutes=10)

    def describe(self, arguments: Arguments) -> str:
        return "its proposer, who carries it out and reports back"


class Executor(Spec):
    """Names exactly one way."""

    http: Http | None = None
    mcp: Mcp | None = None
    email: Email | None = None
    python: Python | None = None
    caller: Caller | None = None

    @field_validator("caller", mode="before")
    @classmethod
    def true_will_do(cls, given: Any) -> Any:
        return {} if given is True else given

    @model_validator(mode="after")
    def exactly_one(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in Executor.model_fields) != 1:
            raise ValueError(f"give exactly one of {', '.join(Executor.model_fields)}")
        return self

    @property
    def target(self) -> Target:
        found: Target = next(filter(None, (getattr(self, kind) for kind in Executor.model_fields)))
        return found
