import pytest
from django.core.management import call_command

from common.errors import Refusal
from triage.models import Case, Lesson, RoutingExample


@pytest.fixture
def learn(desk, tmp_path, capsys):
    def run(text, *options):
        (tmp_path / "past.csv").write_text(text)
        call_command("learn", tmp_path / "past.csv", *options)
        return capsys.readouterr()

    return run


def test_imported_verdicts_make_day_one_warm_and_count_once(desk, learn):
    rows = [f"{desk.ago(hours=h)},Job {h} failed,web-1,Noise" for h in (9, 9, 6, 3)]
    rows += [
        f"{desk.ago(hours=h)},Shell opened,web-1,{said}"
        for h, said in [(50, "noise"), (40, "noise"), (40, "real")]
    ]
    rows += [f"{desk.ago(hours=1)},Unjudged,web-1,", f"{desk.ago(days=400)},Old,web-1,noise"]
    past = "time,title,host,verdict\n" + "\n".join(rows)
    desk.switch(learned_closing=True)

    first, again = learn(past, "--queue", "security"), learn(past, "--queue", "security")

    assert first.out.startswith("Learned 6 new verdicts")
    assert "1 of them are over 180 days old" in first.err
    assert again.out.startswith("Learned 0 new")
    assert not Case.objects.exists()
    reason = "Called noise 3 times of 3 on 1 host, last in an imported history on 2 March."
    assert desk.alert("Job 1 failed").reason == reason
    assert desk.alert("Shell opened").state == "open"


def test_imported_requests_teach_the_router_once(desk, learn):
    desk.change_queue(takes_requests=True)
    past = f"time,title,queue\n{desk.ago(days=1)},Lost badge,Security\n"

    learn(past), learn(past)

    assert list(RoutingExample.objects.values_list("text", "queue__name")) == [
        ("Lost badge", "security")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,title\n1773482400,a", "has no verdict"),
        (
            "time,title,verdict\n1773482400,a,noise\n1773482400,a,maybe",
            "line 3: the verdict is 'maybe'",
        ),
        ("time,title,verdict\n,a,noise", "line 2: it has no time"),
        ("time,title,verdict\n03/04/2026,a,noise", "--dates"),
        ("time,title,queue\n1773482400,a,nowhere", "no queue 'nowhere' takes requests"),
        ("time,title,verdict\n", "has no rows"),
    ],
)
def test_a_bad_history_teaches_nothing(learn, text, cause):
    with pytest.raises(Refusal, match=cause):
        learn(text, "--queue", "security")

    assert not Lesson.objects.exists()
