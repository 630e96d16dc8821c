"""What there is to show for a case. Most have little, and one query spares asking for each."""

from typing import NamedTuple

from common import direct

ASK = """SELECT
    EXISTS (SELECT 1 FROM approvals_proposal WHERE case_id = %s),
    EXISTS (SELECT 1 FROM agents_run WHERE case_id = %s),
    EXISTS (SELECT 1 FROM agents_passage),
    EXISTS (SELECT 1 FROM agents_declaration WHERE kind = 'tool')"""


class Holdings(NamedTuple):
    proposals: bool
    runs: bool
    runbooks: bool
    tools: bool


def of(case_id: int) -> Holdings:
    [found] = direct.rows(ASK, [case_id, case_id], keep_plan=False)
    return Holdings(*map(bool, found))
