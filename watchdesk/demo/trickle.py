"""Keeps alerts coming, through the real webhook, while the demo runs."""

import threading
import time
from contextlib import suppress
from random import Random

import httpx2

from accounts import tokens
from common import clock
from triage.models import Source
from watchdesk.demo import traffic

SECONDS_BETWEEN = 12


def issue_tokens() -> dict[str, str]:
    return {
        s.name: tokens.issue(s.tokens, kind="source", name=s.name) for s in Source.objects.all()
    }


def start(url: str, issued: dict[str, str]) -> None:
    threading.Thread(target=_send_for_ever, args=(url, issued), daemon=True).start()


def _send_for_ever(url: str, issued: dict[str, str]) -> None:
    random = Random()
    coming: list[traffic.Sent] = []
    with httpx2.Client(base_url=url, trust_env=False) as client:
        while True:
            if not coming or random.random() < 1 / SECONDS_BETWEEN:
                coming += traffic.occasion(random, random.choice(traffic.KINDS), clock.now())
            now = clock.now()
            due, coming = [s for s in coming if s.at <= now], [s for s in coming if s.at > now]
            for sent in due:
                # The web server may be restarting, and an invented alert is no loss.
                with suppress(httpx2.HTTPError):
                    client.post(
                        f"/api/v1/sources/{sent.source}/alerts",
                        json=sent.body,
                        headers={"Authorization": f"Bearer {issued[sent.source]}"},
                    )
            time.sleep(1)
