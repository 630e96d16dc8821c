"""Whatever our own parsers are given, they read it or refuse it by name."""

import io
import json
import os
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.runbooks import reading
from agents.runtime.masking import masked
from common.errors import Refusal
from tests.helpers import read_as
from triage import conditions
from triage.formats import credentials, language
from triage.intake import bodies, documents, senders, times
from triage.intake.cleaning import Incoming

pytestmark = pytest.mark.any_size
fuzzed = settings(max_examples=20 * int(os.environ.get("TEST_EXAMPLES", 3)))


def spliced(pieces):
    """Random text is seldom near enough to the grammar to get past its first character."""
    parts = st.sampled_from([*pieces.split(), " ", "\n", "\t", "\x00", "\udc80", "\ufeff"])
    return st.lists(parts | st.text(max_size=2), max_size=25).map("".join)


BODIES = spliced('{ } [ ] , : ; | " \\ "title" title time host --- ``` 1e999 NaN null -0 "a" \r')
TIMES = spliced("2026 03 31 99 0001 9999 - / . : T Z + +14:00 UTC GMT Mar PM 1700000000 , e9")
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=8,
)


@fuzzed
@given(st.sampled_from(["", "title,host\n", "| title |\n", '{"title": "a"}\n', "["]), BODIES)
def test_bodies(start, rest):
    with suppress(Refusal):
        text = bodies.as_text((start + rest).encode(errors="surrogateescape")).read()
        for item in read_as("generic", text):
            assert "the format failed" not in str(item)
            if isinstance(item, Incoming):
                assert b"\x00" not in item.title.encode()


@fuzzed
@given(st.lists(JSON, max_size=4), st.integers(1, 40), st.sampled_from([None, 1]))
def test_streamed_json_is_the_same_wherever_its_chunks_end(values, chunk, indent):
    text = json.dumps(values, indent=indent)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(documents, "CHUNK", chunk)
        found = list(documents.read(text[0], 1, io.StringIO(text[1:])))

    assert [each.value for each in found] == values


@fuzzed
@given(TIMES, st.sampled_from([None, *times.DateOrder]))
def test_times(text, order):
    times.order_shown_by([text])
    with suppress(ValueError):
        assert times.read_time(text, order).utcoffset() is not None


@fuzzed
@given(
    spliced("title: each: skip: host: - a . [ ] { } * &a *a ! !!set ? | ' ` @ ( ) join to_string")
)
def test_mappings(text):
    with suppress(Refusal):
        mapping = language.parse(f"title: {text}")
        assert language.parse(mapping.text()) == mapping


@fuzzed
@given(spliced('title fields asset . == && ! ( ) [ ] " 1 / 0 - in ? : matches exists( x, size \\'))
def test_conditions(text):
    with suppress(Refusal, conditions.ConditionError):
        conditions.check(text)
        assert conditions.compiled(text).holds(conditions.EXAMPLE) in (True, False)


@fuzzed
@given(spliced("# ## --- === ``` > - 1. [ ]( ) word"), st.sampled_from(["a.md", "a.txt", "a.pdf"]))
def test_runbooks(text, name):
    with suppress(Refusal):
        _, passages = reading.read(name, text.encode(errors="surrogateescape"))
        assert all(b"\x00" not in each.text.encode() for each in passages)


@fuzzed
@given(spliced("Basic Bearer = YTpi /w== :"))
def test_authorization_headers(text):
    assert all(token.strip() for token in senders.tokens_in({"authorization": text}, {}))


@fuzzed
@given(BODIES, BODIES)
def test_a_credential_is_taken_out_whatever_surrounds_it(before, after):
    text = f'{before}\n"routing_key": "hunter2hunter2"\n{after}'

    assert "hunter2" not in credentials.out_of_text(text)
    assert "hunter2" not in masked(text)
