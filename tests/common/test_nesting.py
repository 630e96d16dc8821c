import pytest

from agents.tools import outside
from approvals import arguments
from common import nesting
from common.errors import Invalid


def nested(depth):
    return "[" * depth + "]" * depth


def test_json_at_the_limit_is_read():
    assert str(nesting.loads(nested(nesting.LIMIT))) == nested(nesting.LIMIT)


@pytest.mark.parametrize("depth", [nesting.LIMIT + 1, 5_000, 1_000_000])
def test_deeper_json_is_refused_whether_or_not_python_could_read_it(depth):
    with pytest.raises(nesting.TooDeep):
        nesting.loads(nested(depth))


def test_a_tool_that_answers_too_deep_is_read_as_text():
    assert outside._parsed(nested(5_000)) == nested(5_000)


def test_arguments_from_a_form_have_the_same_limit():
    with pytest.raises(Invalid, match="nest too deep"):
        arguments.validated({"type": "object"}, {"a": nesting.loads(nested(nesting.LIMIT))})
