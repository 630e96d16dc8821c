import re
import stat
import subprocess
import sys

import pytest
from django.conf import settings

from tests.helpers import ROOT, at_once, config
from tests.live.desk import free_port


def test_commands_that_start_together_create_one_private_home_and_schema(live):
    results = at_once(*[lambda: live.run("trail", "verify")] * 3)

    assert all("The trail is whole" in done.stdout for done in results)
    home = live.folder / "home"
    assert not [p for p in (home, *home.iterdir()) if stat.S_IMODE(p.stat().st_mode) & 0o077]


@pytest.mark.any_size
def test_token_prints_a_token_and_nothing_else_also_through_manage_py(live):
    live.apply(config())

    command = [sys.executable, ROOT / "manage.py", "token", "--user", "ana"]
    done = subprocess.run(command, env=live.env, capture_output=True, text=True)

    assert re.fullmatch(r"wd_[\w-]{43}\n", done.stdout)
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["token", "--user", "nobody"], {}, "no user 'nobody'"),
        (["apply", "missing.yaml"], {}, "missing.yaml: No such file"),
        (["ingest", "x", "--dry-run", "--format", "nagios"], {}, "no format 'nagios'"),
        (["trail", "verify"], {"DATABASE_URL": "mysql://x/y"}, "postgresql://"),
        (
            ["trail", "verify"],
            {"DATABASE_URL": "postgresql://u:hush@127.0.0.1:{port}/x"},
            "refused",
        ),
        (["trail", "verify"], {"WATCHDESK_HOME": "/dev/null/home"}, "WATCHDESK_HOME"),
    ],
)
@pytest.mark.any_size
def test_a_failure_is_one_message_that_names_the_cause(live, arguments, env, cause):
    live.env |= {name: value.format(port=free_port()) for name, value in env.items()}

    done = live.run(*arguments, check=False)

    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr
    assert "hush" not in done.stderr


@pytest.mark.by_database
def test_a_desk_works_after_an_interrupted_upgrade_and_in_a_database_with_no_encoding(live):
    if live.server:
        live.administer(f"DROP DATABASE {live.database}")
        bare = "TEMPLATE template0 LOCALE 'C' ENCODING 'SQL_ASCII'"
        live.administer(f"CREATE DATABASE {live.database} {bare}")
        live.run("trail", "verify")
    live.apply(config())
    (live.folder / "alerts.json").write_text('{"title": "Login by Müller"}')
    sql = f"DROP TABLE {settings.CACHES['default']['LOCATION']}"
    live.execute(sql)

    live.run("ingest", "alerts.json", "--source", "scripts")

    assert live.run("erase", "--matching", "müller").stderr.endswith("under way: 1.\n")
    # It is there again.
    live.execute(sql)
