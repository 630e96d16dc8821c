"""What a package must carry besides its code."""

import re

import pytest

from tests.helpers import ROOT, config
from tests.live.desk import eventually
from tests.live.test_demo import PROGRAM


@pytest.mark.any_size
def test_up_has_its_templates_static_files_translations_and_mappings(live):
    desk = config()
    desk["sources"].append({"name": "falco", "format": "falco", "queue": "security"})
    live.apply(desk)
    live.start("up", PROGRAM)

    event = {"rule": "Shell in a container", "priority": "Warning", "output": "A shell was run"}
    assert live.call("falco", "/sources/falco/alerts", event, kind="source")["accepted"] == 1
    assert eventually(live.cases)[0]["title"] == "Shell in a container"
    for page in "/accounts/login/", "/api/v1/docs":
        linked = re.findall(r'"(/static/[^"]+)"', live.http.get(page).text)
        assert {live.http.get(path).status_code for path in linked} == {200}, page
    in_portuguese = live.http.get("/accounts/login/", headers={"Accept-Language": "pt-BR"})
    assert ">Entrar<" in in_portuguese.text
    for file in (ROOT / "static").rglob("*.*"):
        assert live.http.get(f"/{file.relative_to(ROOT)}").status_code == 200, file
