import subprocess
import sys

import pytest

from tests.helpers import ROOT
from tests.upgrades.stored import FOLDER


@pytest.mark.promise(6)
@pytest.mark.promise(7)
@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.zip")), ids=lambda path: path.stem)
def test_a_stored_desk_opens_verifies_and_runs_what_was_pending(live, mailbox, path):
    """On PostgreSQL, this is also the move from SQLite."""
    command = [sys.executable, "-m", "tests.upgrades.stored", path]
    env = live.env | {"WATCHDESK_SMTP_URL": mailbox.url}

    done = subprocess.run(command, env=env, cwd=ROOT, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert [mail["Subject"] for _, mail in mailbox.mail] == ["Wipe pc-7"]
