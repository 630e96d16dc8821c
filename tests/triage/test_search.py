from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import pipeline
from triage import search, trigrams
from triage.models import Case

pytestmark = pytest.mark.by_database
TEXTS = [
    *('PostgreSQL "quoted" 100%_x', "Straße 10.0.0.9", "a OR b* (c) -d", "日本語のログ"),
    *("it's C:\\x\\ & !y:* ---", "x\uffff\ufffe😀\U0010ffff é"),
]


def found(desk, query):
    return [case["title"] for case in desk.call("ana", f"/cases?q={quote(query)}").json()["items"]]


def test_it_finds_just_what_a_scan_would(desk, monkeypatch):
    for text in TEXTS:
        desk.alert(text, None)

    @given(st.sampled_from(TEXTS), st.integers(0, 20), st.integers(1, 12), st.sampled_from([0, 9]))
    def check(text, start, length, few):
        monkeypatch.setattr(search, "FEW", few)
        monkeypatch.setattr(search, "COMMON", length % 2)
        query = text[start : start + length].upper()
        words = query.casefold().split()
        scanned = {each for each in TEXTS if all(word in each.casefold() for word in words)}
        assert {case.title for case in search.matching(Case.objects.all(), query)} == scanned

    check()


def test_it_misses_no_word_of_a_long_or_growing_case(desk):
    filler = " ".join(f"word{n}x" for n in range(1000))
    desk.alert("Long", description=f"{filler} needle")
    desk.alert("Long", description=f"{filler} pin", user="mallory")
    desk.alert("Short", description="needle")

    assert found(desk, "needle") == ["Short", "Long"]
    assert found(desk, "long needle pin mallory") == ["Long"]
    assert found(desk, "needle absent") == []


def test_each_character_and_pair_is_found_through_the_index_alone(desk):
    ids = {desk.alert(text, None).pk: text.casefold() for text in TEXTS}
    parts = {text[at : at + n] for text in ids.values() for at in range(len(text)) for n in (1, 2)}

    for part in {part for part in parts if " " not in part} | {"ü", "zq", "本日"}:
        having = [pk for pk, text in ids.items() if part in text]
        assert trigrams.having("triage_case", [part], 99, newest=True) == having[::-1], part


def test_a_word_that_only_the_latest_cases_have_is_not_looked_for_in_all_the_others(desk):
    desk.post([{"title": "Disk", "host": f"old-{n}"} for n in range(30)])
    desk.post([{"title": "Disk", "host": f"new-{n}"} for n in range(search.COMMON + 1)])
    pipeline.drain()

    cases = search.matching(Case.objects.all(), "new-")

    assert cases.count() == search.COMMON + 1
    assert "among" in [each.lookup_name for each in cases.query.where.leaves()]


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
