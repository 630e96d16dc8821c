from django.core.files.uploadedfile import SimpleUploadedFile
from pytest_django.asserts import assertContains


def test_runbooks_that_are_too_large_together_are_refused_and_not_cut_short(desk, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20
    files = [SimpleUploadedFile(f"{name}.md", b"word " * 150_000) for name in "ab"]

    reply = desk.browser("sam").post("/runbooks/", {"files": files, "queues": "security"})

    assertContains(reply, "An upload may be 1 MB", status_code=413)
