from collections import defaultdict
from random import Random
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import pipeline
from tests.helpers import blocks_of, index_all, while_indexing
from triage import grams, indexing, search, tasks
from triage.models import Alert, Case, SearchBlock

pytestmark = pytest.mark.by_database
# So that a hundred cases take every path that a million do.
SMALL = {
    indexing: {"ROWS": 7, "WAITING": 3, "CHANGED": 4},
    grams: {"GROWTH": 2, "FIRST_READ": 2, "RAREST": 3},
    search: {"FEW": 6, "OWN_TEXT": 30},
}
TEXTS = [
    *('PostgreSQL "quoted" 100%_x', "Straße 10.0.0.9", "a OR b* (c) -d", "日本語のログ"),
    *("it's C:\\x\\ & !y:* ---", "x\uffff\ufffe😀\U0010ffff é"),
]


def found(desk, query):
    return [case["title"] for case in desk.call("ana", f"/cases?q={quote(query)}").json()["items"]]


@pytest.mark.parametrize("rows", [2, 4, 99])
def test_it_finds_just_what_a_scan_would(desk, monkeypatch, rows):
    blocks_of(monkeypatch, rows)
    for text in TEXTS:
        desk.alert(text, None)
    index_all()

    @given(st.sampled_from(TEXTS), st.integers(0, 20), st.integers(1, 12), st.sampled_from([0, 9]))
    def check(text, start, length, few):
        monkeypatch.setattr(search, "FEW", few)
        query = text[start : start + length].upper()
        words = query.casefold().split()
        scanned = {each for each in TEXTS if all(word in each.casefold() for word in words)}
        assert {case.title for case in search.matching(Case.objects.all(), query)} == scanned

    check()


@pytest.mark.parametrize("seed", range(3))
def test_every_page_is_whole_while_cases_arrive_grow_and_are_indexed(desk, monkeypatch, seed):
    random, texts = Random(seed), defaultdict(str)
    for module, limits in SMALL.items():
        for name, value in limits.items():
            monkeypatch.setattr(module, name, value)

    def words(number, longest):
        lengths = (random.randint(1, longest) for _ in range(number))
        return " ".join("".join(random.choices("qxzж", k=length)) for length in lengths)

    for turn in range(8):
        hosts = [f"h{random.randrange(15 * (turn + 1))}" for _ in range(30)]
        alerts = [{"title": "Disk", "host": host, "description": words(2, 6)} for host in hosts]
        desk.post(alerts)
        pipeline.drain()
        for pk, description in Alert.objects.values_list("case", "description"):
            texts[pk] += f" {description}"
        for _ in range(random.choice([0, 2, 20])):
            indexing.step()
        for _ in range(10):
            query, most = words(random.randint(1, 2), 4), random.choice([1, 3, 20])
            listed = random.sample(sorted(texts), len(texts) // random.choice([1, 2, 9]))
            cases, before = Case.objects.filter(pk__in=listed), random.choice([*texts, 10**9])
            scanned = [pk for pk in listed if all(word in texts[pk] for word in query.split())]
            scanned.sort(reverse=True)
            assert [c.pk for c in search.matching(cases, query).order_by("-pk")] == scanned
            page = search.newest_ids(cases, query, most, before)[::-1]
            assert page == [pk for pk in scanned if pk < before][:most]
    assert {block.table for block in SearchBlock.objects.all()} == {
        "triage_case",
        "triage_moretext",
    }
    assert SearchBlock.objects.filter(edition__gt=1)


def test_it_misses_no_word_of_a_long_or_growing_case(desk):
    filler = " ".join(f"word{n}x" for n in range(1000))
    desk.alert("Long", description=f"{filler} needle")
    desk.alert("Long", description=f"{filler} pin", user="mallory")
    desk.alert("Short", description="needle")

    assert found(desk, "needle") == ["Short", "Long"]
    assert found(desk, "long needle pin mallory") == ["Long"]
    assert found(desk, "needle absent") == []


def test_the_index_alone_tells_which_rows_have_a_character_or_pair(desk, monkeypatch):
    blocks_of(monkeypatch, len(TEXTS))
    ids = {desk.alert(text, None).pk: text.casefold() for text in TEXTS}
    index_all()
    parts = {text[at : at + n] for text in ids.values() for at in range(len(text)) for n in (1, 2)}

    for part in {part for part in parts if " " not in part} | {"ü", "zq", "本日"}:
        having = [pk for pk, text in ids.items() if part in text]
        assert [pk for some in grams.Index(Case).candidates([part]) for pk in some] == having, part


@pytest.mark.parametrize("is_overtaken", [False, True])
def test_a_word_that_comes_while_its_block_is_written_is_found(desk, monkeypatch, is_overtaken):
    blocks_of(monkeypatch, 1)
    desk.alert("Disk")

    def grow():
        desk.alert("Disk", description="needle")
        if is_overtaken:
            index_all()

    while_indexing(monkeypatch, grow)
    index_all()

    assert (SearchBlock.objects.count(), found(desk, "needle")) == (1, ["Disk"])


def test_two_workers_never_put_a_row_in_two_blocks(desk, monkeypatch):
    monkeypatch.setattr(indexing, "WAITING", 2)
    monkeypatch.setattr(indexing, "CHARACTERS", 100)
    ids = [desk.alert("Disk", host).pk for host in "ab"]
    index_all()
    ids += [desk.alert("Disk", host).pk for host in "cd"]

    def fill_the_block_and_begin_another():
        desk.alert("Disk", "a", description="y" * 100)
        indexing.step()

    while_indexing(monkeypatch, fill_the_block_and_begin_another)
    index_all()

    spans = SearchBlock.objects.order_by("first").values_list("first", "last")
    assert list(spans) == [(1, ids[1]), (ids[1] + 1, ids[3])]


def test_a_page_that_loses_a_case_while_it_is_read_still_leads_to_the_next(desk):
    cases = [desk.alert("Disk", host) for host in "abcd"]
    page = search.newest(Case.objects.filter(state="open"), "disk", 3)

    desk.verdict(cases[-1], "noise")

    assert list(page[:3]) == cases[:0:-1]


@pytest.mark.parametrize("tab", ["open", "mine"])
def test_a_merged_case_is_found_by_its_members_words(desk, tab):
    lead, member = desk.alert("Disk", "a"), desk.alert("Needle", "b")
    desk.alert("Fan", "c")
    assert (
        desk.call("ana", f"/cases/{lead.pk}/merge", {"cases": [member.pk]}).json()["id"] == lead.pk
    )
    desk.call("ana", f"/cases/{lead.pk}/claim", {})

    page = desk.browser("ana").get(f"/queues/{lead.queue.name}/?tab={tab}&q=needle")

    assert page.context["listing"].rows == [lead]


def test_a_word_in_many_long_texts_is_found_however_old_they_are(desk, monkeypatch):
    monkeypatch.setattr(search, "FEW", 3)
    monkeypatch.setattr(search, "OWN_TEXT", 20)
    blocks_of(monkeypatch, 4)
    old = [desk.alert("Old", host, description="a rather long needle") for host in "abcde"]
    new = [desk.alert("New", host, description="a rather long thread") for host in "fghij"]
    index_all()

    for query, cases in ("needle", old), ("rather", new), ("long old", old), ("needle new", []):
        assert list(search.newest(Case.objects.all(), query, 2)[:2]) == cases[::-1][:2], query


def test_a_worker_writes_every_whole_block_at_once_and_leaves_the_rest_for_its_next_turn(
    desk, monkeypatch
):
    monkeypatch.setattr(indexing, "ROWS", 3)
    monkeypatch.setattr(indexing, "WAITING", 1)
    ids = [desk.alert("Disk", host).pk for host in "abcdefgh"]
    ends = SearchBlock.objects.order_by("first").values_list("last", flat=True)

    tasks.index.run()
    assert list(ends.all()) == [ids[2], ids[5]]
    assert search.matching(Case.objects.all(), "disk").count() == 8

    tasks.index.run()
    assert list(ends.all()) == [ids[2], ids[5], ids[7]]


def test_a_block_of_long_texts_has_fewer_rows(desk, monkeypatch):
    monkeypatch.setattr(indexing, "CHARACTERS", 1_000)
    monkeypatch.setattr(indexing, "WAITING_CHARACTERS", 500)
    for letter in "abcde":
        desk.alert(f"Disk {letter}", description=letter * 600)

    index_all()

    ids = [case.pk for case in Case.objects.order_by("pk")]
    assert [block.last for block in SearchBlock.objects.order_by("pk")] == [ids[1], *ids[3:]]


def test_two_letters_are_found_whatever_follows_them(desk):
    desk.change_queue(front_desk=True)
    followers = ["", "x", "7", "-", '"', "~", "é", "日", "\x07", "\u2014", "\n", "😀"]
    filler = " ".join(f"word{n}x" for n in range(400))
    for letter, follower in zip("abcdefghijkl", followers, strict=True):
        desk.alert(f"Own {letter}", description=f"uZ{letter}{follower}")
        desk.alert(f"More {letter}", description=f"{filler} uZ{letter}{follower}")
        desk.call("ana", "/requests", {"text": f"Asked uZ{letter}{follower}"})

    for letter in "abcdefghijkl":
        assert [title[:3] for title in found(desk, f"z{letter}")] == ["Ask", "Mor", "Own"]
    assert (found(desk, "zq"), len(found(desk, "za own uz"))) == ([], 1)
