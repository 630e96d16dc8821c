"""What a mapping may say."""

import io
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator
from ruamel.yaml import YAML

from common import yaml_text
from common.errors import Invalid
from common.specs import Label, Spec, Text, explain
from triage.formats.expressions import Expression
from triage.intake.times import DateOrder

TEXT_LIMIT = 20_000


def _valid(text: str) -> str:
    Expression(text)
    return text


def _spelled_out(given: object) -> object:
    return {"field": given} if isinstance(given, str) else given


def _listed(given: object) -> object:
    return [given] if isinstance(given, str) else given


def _keys_as_text(given: object) -> object:
    return {str(k).lower(): v for k, v in given.items()} if isinstance(given, dict) else given


Path = Annotated[Text, Field(max_length=1_000), AfterValidator(_valid)]
Kind = Annotated[str, Field(pattern=r"^[a-z][a-z_]{0,29}$")]
Paths = Annotated[list[Path], BeforeValidator(_listed), Field(max_length=10)]


class Lookup[Word](Spec):
    """A field whose values are translated. One that is not listed is read as it stands."""

    field: Path
    values: Annotated[dict[Label, Word], BeforeValidator(_keys_as_text)] = {}
    # For numbers: the least at which each word applies.
    at_least: dict[Annotated[int | float, Field(ge=-1e15, le=1e15)], Word] = {}
    otherwise: Word | None = None


SeverityLookup = Lookup[Literal["info", "low", "medium", "high", "critical"]]
StateLookup = Lookup[Literal["firing", "resolved"]]


class MappingSpec(Spec):
    records: Path | None = None
    skip: Path | None = None
    title: Path
    time: Path | None = None
    dates: DateOrder | None = None
    severity: Annotated[SeverityLookup | None, BeforeValidator(_spelled_out)] = None
    state: Annotated[StateLookup | None, BeforeValidator(_spelled_out)] = None
    entities: Annotated[list[dict[Kind, Path]], Field(max_length=50)] = []
    id: Paths = []
    series: Paths = []
    link: Path | None = None
    description: Path | None = None
    repeats_while_firing: bool = False
    secrets: list[Annotated[Label, Field(min_length=1)]] = []
    setup: Text | None = None

    @model_validator(mode="after")
    def it_can_be_read_back(self) -> Self:
        # YAML is slow to write, and spends at most ten characters where JSON has one.
        if 10 * len(self.model_dump_json()) > TEXT_LIMIT and len(self.text()) > TEXT_LIMIT:
            raise ValueError(f"a mapping may be {TEXT_LIMIT:,} characters")
        return self

    def text(self) -> str:
        yaml, text = YAML(), io.StringIO()
        yaml.width = TEXT_LIMIT
        yaml.dump(self.model_dump(mode="json", exclude_defaults=True), text)
        return text.getvalue()


def parse(text: str) -> MappingSpec:
    if len(text) > TEXT_LIMIT:
        raise Invalid(f"A mapping may be {TEXT_LIMIT:,} characters.")
    document = yaml_text.load(text, "The mapping")
    if not isinstance(document, dict):
        raise Invalid("A mapping is YAML with at least a line `title: FIELD`.")
    try:
        return MappingSpec.model_validate(document)
    except ValidationError as error:
        raise Invalid(f"The mapping is not valid. {'; '.join(explain(error.errors()))}.") from error
