import io
import os
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from agents.models import Passage, Posting, Question, Runbook
from agents.runbooks import library, reading, upkeep
from common import bulk
from tests.helpers import at_once
from triage import rights

DISK = """---
owner: ops
---
# Storage

## Disk full

1. Run `df -h`.
2. <script>alert(1)</script> [x](javascript:alert(1)) ![x](http://127.0.0.1:9/x.png)

```sh
# not a heading
```

## High CPU load

Find the busy process.
"""


def pdf(words):
    writer, file = PdfWriter(), io.BytesIO()
    page, stream = writer.add_blank_page(300, 300), ContentStream(None, None)
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(k): NameObject(v) for k, v in font.items()})
    fonts = DictionaryObject({NameObject("/F1"): font})
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
    stream.set_data(f"BT /F1 12 Tf 10 100 Td ({words}) Tj ET".encode())
    page.replace_contents(stream)
    writer.write(file)
    return file.getvalue()


def found(desk, query, by="ana"):
    return [hit["runbook"] for hit in desk.call(by, f"/runbooks?q={query}").json()]


def test_the_matching_section_shows_on_a_case_with_no_model_and_stays_text(desk):
    desk.runbook("storage.md", "\ufeff" + DISK.replace("\n", "\r\n"))
    titles = "Disk 93% full on web-1", "HighCpuLoad", "Process crashed"
    disk, cpu, other = (desk.browser("ana").get(f"/cases/{desk.alert(t).pk}/").text for t in titles)

    assert "<code>df -h</code>" in disk
    assert "# not a heading" in disk
    assert not any(live in disk for live in ("<script>alert", 'href="javascript', 'src="http'))
    assert "Find the busy process." in cpu
    assert "Storage" not in other


def test_stray_spaces_change_no_heading():
    for text in DISK.replace("\n", " \n"), DISK.replace(" ", "\N{NO-BREAK SPACE}"):
        title, passages = reading.read("a.md", text.encode())
        assert (title, len(passages)) == ("Storage", 2)


def test_markdown_text_and_pdf_are_uploaded_and_searched(desk):
    files = {"a.md": DISK.encode(), "vpn.txt": "Rotação de certificados".encode()}
    files |= {"phish.PDF": pdf("Quarantine reported messages"), "bad.pdf": b"%PDF-1.4 oops"}
    files |= {"old.txt": "café".encode("cp1252")}
    uploads = [SimpleUploadedFile(*each) for each in files.items()]

    desk.browser("sam").post("/runbooks/", {"files": uploads, "queues": "security"})
    upkeep.catch_up()

    assert found(desk, "disks") == ["Storage"]
    assert found(desk, "rotacao") == ["vpn"]
    assert found(desk, "how do I quarantine a message") == ["phish"]
    errors = dict(Runbook.objects.exclude(error="").values_list("name", "error"))
    assert ("damaged" in errors["bad.pdf"], "UTF-8" in errors["old.txt"]) == (True, True)


@pytest.mark.promise(8)
def test_access_follows_queues(desk):
    runbook = desk.runbook("storage.md", DISK)

    def upload(name, queue, file="storage.md"):
        form = {"files": SimpleUploadedFile(file, b"Wipe it"), "queues": queue}
        return desk.browser(name).post("/runbooks/", form).status_code

    assert found(desk, "disk", by="olga") == []
    assert (upload("ana", "security"), upload("olga", "uptime"), upload("sam", [])) == (
        403,
        409,
        422,
    )
    assert upload("sam", "security", "notes.docx") == 422
    assert desk.browser("ana").post(f"/runbooks/{runbook.pk}/", {"remove": ""}).status_code == 403


def test_a_folder_is_synced_and_only_what_changed_is_indexed_again(desk, tmp_path):
    folder = tmp_path / "ops"
    (folder / "deep").mkdir(parents=True)
    for path in folder / "disk.md", folder / "deep/dns.txt", tmp_path / "private.txt":
        path.write_text(f"About {path.stem}")
    (folder / "link.txt").symlink_to(tmp_path / "private.txt")
    desk.apply(runbooks=[{"name": "ops", "folder": str(folder), "queues": ["security"]}])
    assert upkeep.catch_up() == 2
    kept = Passage.objects.get(text="About disk").pk

    os.utime(folder / "disk.md", (1, 1))
    (folder / "deep/dns.txt").write_text("Flush the resolver")

    assert (upkeep.catch_up(), upkeep.catch_up()) == (1, 0)
    assert Passage.objects.get(text="About disk").pk == kept
    assert (found(desk, "resolver"), found(desk, "resolver", by="olga")) == (["dns"], [])
    (folder / "disk.md").unlink()
    upkeep.catch_up()
    assert Runbook.objects.count() == 1
    folder.rename(tmp_path / "unmounted")
    upkeep.catch_up()
    assert (Runbook.objects.count(), "cannot be read" in upkeep.faults()["ops"]) == (1, True)


def test_a_file_that_cannot_be_read_holds_up_no_other(desk, tmp_path, monkeypatch):
    def read_bytes(path):
        seen.append(path)
        if len(seen) == 1:
            raise PermissionError(13, "Permission denied", str(path))
        return b"Words"

    seen = []
    for name in "a.md", "b.md":
        (tmp_path / name).touch()
    desk.apply(runbooks=[{"name": "ops", "folder": str(tmp_path)}])
    monkeypatch.setattr(Path, "read_bytes", read_bytes)

    assert upkeep.catch_up() == 1
    assert "Permission denied" in upkeep.faults()["ops"]


def test_a_sweep_indexes_uploads_at_once_and_walks_folders_once_a_minute(desk, tmp_path):
    desk.apply(runbooks=[{"name": "ops", "folder": str(tmp_path)}])
    upkeep.step()
    (tmp_path / "disk.md").write_text(DISK)
    library.upload("vpn.txt", b"Reconnect", [desk.alert().queue], actor=desk.user("sam"))

    assert (upkeep.step(), upkeep.step(), Runbook.objects.count()) == (True, False, 1)
    desk.wait(minutes=1)
    assert (upkeep.step(), found(desk, "disk")) == (True, ["Storage"])


def test_a_stale_runbook_is_flagged_until_someone_confirms_it(desk):
    runbook = desk.runbook("storage.md", DISK)
    desk.wait(days=181)

    assert "stale" in desk.browser("ana").get(f"/cases/{desk.alert().pk}/").text
    assert desk.call("ana", "/runbooks?q=disk").json()[0]["warning"]
    desk.browser("sam").post(f"/runbooks/{runbook.pk}/", {"confirm": ""})
    assert "stale" not in desk.browser("ana").get("/runbooks/").text


def test_recall_is_measured_again_at_each_indexing(desk):
    runbook = desk.runbook("storage.md", DISK)
    library.add_question(runbook, "what to do about a full disk", actor=desk.user("sam"))
    upkeep.catch_up()
    assert Question.objects.get().place == 1

    desk.runbook("storage.md", "# Storage\n\nAsk someone.")

    assert "Recall: 0 of 1" in desk.browser("ana").get("/runbooks/").text


def test_with_a_sentence_model_search_goes_by_meaning_too(desk, settings, monkeypatch):
    def embed(texts):
        about_space = [any(w in t.lower() for w in ("disk", "space")) for t in texts]
        return np.array([[is_so, not is_so] for is_so in about_space], np.float32)

    settings.SEMANTIC_MODEL = "a model"
    # It is out of reach at first.
    monkeypatch.setattr("agents.semantic.configured", lambda: None)
    desk.runbook("storage.md", DISK)
    assert (found(desk, "no space left"), upkeep.catch_up()) == ([], 0)
    monkeypatch.setattr("agents.semantic.configured", lambda: embed)

    assert upkeep.catch_up() == 1
    assert found(desk, "no space left") == ["Storage"]


@pytest.mark.by_database
def test_one_can_be_removed_while_it_is_being_indexed(committed_desk, monkeypatch):
    sam, insert, is_indexing = committed_desk.user("sam"), bulk.insert, threading.Event()
    runbook = library.upload("disk.md", DISK.encode(), list(rights.supervised_by(sam)), actor=sam)

    def slowly(model, *more, **options):
        if model is Posting:
            is_indexing.set()
            time.sleep(0.3)
        return insert(model, *more, **options)

    monkeypatch.setattr(bulk, "insert", slowly)
    at_once(upkeep.catch_up, lambda: is_indexing.wait(10) and library.remove(runbook, actor=sam))

    assert (Runbook.objects.count(), Passage.objects.count()) == (0, 0)
