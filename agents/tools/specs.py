"""A tool as the config file declares it."""

from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator

from agents.declared import ForQueues
from agents.tools.base import Schema, check_input, takes
from approvals import templating
from approvals.arguments import check_schema
from approvals.definitions import Policy
from approvals.targets import CallTime, McpServer, Request
from common.specs import Duration, GroupName, Spec, Text, hours, seconds
from triage import conditions

# The Messages API allows no other characters in a tool's name.
ToolName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$", max_length=30)]


class Query(Request):
    """Whoever declares a POST vouches that it only reads."""

    timeout: CallTime = seconds(10)
    method: Literal["GET", "POST"] = "GET"
    body: JsonValue = None

    def templates(self) -> list[object]:
        return [*super().templates(), self.body]


class LookupSpec(Spec):
    # The kind of entity that it is about, such as ip. Its value is the tool's one argument.
    entity: Annotated[Text, Field(max_length=40)]
    # Without it, only a button asks.
    automatic: bool = True
    cache: Duration = hours(1)
    # Which of an MCP server's read-only tools.
    tool: Text | None = None


class ToolSpec(ForQueues):
    kind = "tool"
    name: ToolName
    description: Text | None = None
    http: Query | None = None
    mcp: McpServer | None = None
    calculate: Annotated[Text, conditions.valid({"input": {}})] | None = None
    # With none, each placeholder is a required string.
    input: Schema | None = None
    output: Schema | None = None
    # With none, all who work in its queues, and the agents.
    groups: list[GroupName] | None = None
    concurrency: int = Field(default=4, ge=1, le=100)
    lookup: LookupSpec | None = None
    # The tools of an MCP server that may be called. The rest can only be proposed.
    read_only: list[Text] = []
    approval: Policy = Policy()

    @property
    def schema_in(self) -> Schema:
        names = templating.names_in(self.http.templates() if self.http else [])
        return self.input or takes(**{name: {"type": "string"} for name in names})

    def admits(self, groups: set[str]) -> bool:
        return self.groups is None or not groups.isdisjoint(self.groups)

    @model_validator(mode="after")
    def one_way(self) -> Self:
        if sum(map(bool, [self.http, self.mcp, self.calculate])) != 1:
            raise ValueError("give exactly one of http, mcp, calculate")
        if self.mcp and (self.input or self.output):
            raise ValueError("an MCP server gives its tools' schemas itself")
        if not self.mcp and (self.read_only or self.approval != Policy()):
            raise ValueError("read_only and approval are only for an MCP server")
        if not (self.mcp or self.description):
            raise ValueError("give a description: it is all that a model knows of the tool")
        if self.approval.quorum == 0:
            raise ValueError("an MCP server's writes have no undo, so their quorum cannot be 0")
        return self

    @model_validator(mode="after")
    def its_arguments_can_be_given(self) -> Self:
        if self.calculate and not self.input:
            raise ValueError("give input, the schema of what it calculates from")
        check_input(self.schema_in)
        check_schema({"properties": {"output": self.output or {}}})
        required = self.schema_in.get("required", [])
        for name in templating.names_in(self.http.templates() if self.http else []):
            if name not in required:
                raise ValueError(f"the call names {{{name}}}, which is not a required input")
        if self.lookup and self.mcp and self.lookup.tool not in self.read_only:
            raise ValueError("lookup.tool must be one of read_only")
        if self.lookup and not self.mcp and len(required) != 1:
            raise ValueError("a lookup takes exactly one required input: the entity")
        return self
