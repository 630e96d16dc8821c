"""Answers one person's question about a case, with that person's own rights.

It may not propose or change anything, and nobody else reads the conversation.
"""

from django.db.models import QuerySet
from pydantic import Field

from accounts.models import User
from agents.models import Run
from agents.runtime import citations, runs, transcript
from agents.runtime.citations import Citation
from agents.runtime.role import Contract, Role
from agents.tools import builtin
from common.prepared import prepared
from triage.models import Case

INSTRUCTIONS = """\
An analyst is asking you about this case. Answer the question that they asked, plainly and \
briefly, in their language. Cite a result for each fact about this case or their systems; general \
knowledge needs none, but say that it is general. You cannot act. If they want something done, \
tell them to use the case's own buttons."""
EXCHANGES_RECALLED = 8


class Reply(Contract):
    summary: str = Field(min_length=1, max_length=3_000, description="The answer, in plain text.")
    evidence: tuple[Citation, ...] = Field(max_length=10)


def accept(run: Run, reply: Reply) -> Reply:
    return reply.model_copy(update={"evidence": citations.checked(run, reply.evidence)})


def conversation(case: Case, asker: User) -> list[Run]:
    return _conversation(case.pk, asker.pk, case.queue_id)


@prepared
def _conversation(case_id: int, asker_id: int, queue_id: int) -> QuerySet[Run]:
    runs = Run.objects.filter(case=case_id, agent=ROLE.name, asker=asker_id, queue=queue_id)
    return runs.order_by("pk")


def start(case: Case, role: Role, *, asker: User, question: str, advice: Run | None) -> Run:
    steps = [transcript.given("case", builtin.brief(case))]
    earlier = conversation(case, asker)[-EXCHANGES_RECALLED:]
    # A model's words are no evidence, so these have no id to cite.
    if advice and advice.answer:
        said = {name: advice.answer.get(name) for name in ("summary", "question", "recommendation")}
        steps.append(transcript.recalled("investigation", said))
    steps += [
        transcript.recalled("conversation", {"asked": run.task, "you_said": run.summary})
        for run in earlier
    ]
    return runs.start(
        role,
        [*steps, transcript.told(f"The analyst asks: {question}")],
        queue=case.queue,
        case=case,
        asker=asker,
        task=question,
        is_private=True,
        priority=2 * runs.SOMEONE_WAITS,
    )


ROLE = Role("assistant", Reply, INSTRUCTIONS, accept, steps=8, tokens=200_000)
