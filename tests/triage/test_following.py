import gzip
import json
import shutil
from contextlib import closing

import pytest

from triage.intake import following, log_files
from triage.models import Alert, DeadLetter, Source

pytestmark = pytest.mark.promise(1)


@pytest.fixture
def log(desk, tmp_path):
    return tmp_path / "eve.json"


def write(path, titles):
    with path.open("a") as file:
        file.writelines(json.dumps({"title": title}) + "\n" for title in titles)


def follower(log, **options):
    return closing(following.Follower(log, Source.objects.get(name="scripts"), **options))


def seen(running):
    for _ in range(2):
        list(running.poll())
    return "".join(Alert.objects.order_by("pk").values_list("title", flat=True))


def rename(log):
    log.rename(f"{log}.1")


def copy_and_truncate(log):
    shutil.copy(log, f"{log}.1")
    log.write_text("")


def compress(log, to=None):
    (to or log.with_name("eve.json-20260302.gz")).write_bytes(gzip.compress(log.read_bytes()))
    log.unlink()


@pytest.mark.parametrize("rotate", [rename, copy_and_truncate, compress])
@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("after", ["d", "adddd"])
def test_rotation_loses_and_repeats_nothing(log, rotate, restart, after):
    write(log.with_name("eve-dns.json"), "x")
    write(log, "ab")
    with follower(log) as first:
        assert seen(first) == "ab"
        write(log, "c")
        rotate(log)
        write(log, after)
        assert restart or seen(first) == "abc" + after
    with follower(log) as second:
        assert seen(second) == "abc" + after


def test_a_copy_beside_the_live_file_is_not_read_twice(log):
    write(log, "ab")
    with follower(log) as running:
        seen(running)
        shutil.copy(log, f"{log}.1")
        write(log, "c")
        assert seen(running) == "abc"
        log.write_text("")
        write(log, "d")
        assert seen(running) == "abcd"


def test_a_log_that_is_rotated_into_another_folder(log):
    write(log, "a")
    with follower(log) as running:
        seen(running)
    write(log, "b")
    (log.parent / "2026").mkdir()
    compress(log, log.parent / "2026/02.json.gz")
    write(log, "c")

    with follower(log, pattern="*/*.gz") as running:
        assert seen(running) == "abc"


def test_half_a_line_waits_and_a_bad_one_is_kept(log, monkeypatch):
    with follower(log) as running:
        assert seen(running) == ""
        log.write_text('oops\n{"title": ')
        assert seen(running) == ""
        with log.open("a") as file:
            file.write('"a"}\n{"title": "b"}')
        assert seen(running) == "a"
        rename(log)
        write(log, "")
        monkeypatch.setattr(log_files, "FINISHED_AFTER_SECONDS", -1)
        assert seen(running) == "ab"
    assert bytes(DeadLetter.objects.get().body) == b"oops"


def test_a_failure_in_mid_batch_leaves_the_bookmark(log, monkeypatch):
    write(log, "ab")
    with follower(log) as running, monkeypatch.context() as patch:
        patch.setattr(following.bodies.letters, "keep_records", None)
        with pytest.raises(TypeError):
            seen(running)
    with follower(log) as running:
        assert seen(running) == "ab"


def test_a_writer_that_does_not_append_loses_no_line_to_copytruncate(log):
    write(log, "a")
    with follower(log) as running, log.open("r+") as writer:
        writer.read()
        assert seen(running) == "a"
        copy_and_truncate(log)
        print('{"title": "b"}', file=writer, flush=True)

        assert (seen(running), DeadLetter.objects.count()) == ("ab", 0)
