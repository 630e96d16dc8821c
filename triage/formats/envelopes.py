"""What carriers wrap around a record of any format: a search index, or Amazon SNS."""

import re
from collections.abc import Iterable

from triage.formats import json_text
from triage.formats.base import NotAnAlert, Record, at

SNS_URL = re.compile(r"https://sns\.[a-z]{2}(-[a-z]+)+-\d\.amazonaws\.com(\.cn)?/\?[!-~]{1,2000}")
MARKS = frozenset({"_source", "hits", "TopicArn", "Records"})


class ForAPerson(NotAnAlert):
    """No alert, and no fault either: someone has to act on it."""

    def __init__(self, cause: str, link: str) -> None:
        super().__init__(cause)
        self.link = link


def opened(document: object) -> Iterable[object]:
    if not isinstance(document, dict) or MARKS.isdisjoint(document) or "title" in document:
        return [document]
    if isinstance(hits := at(document, "hits", "hits"), list):
        return [at(hit, "_source") or hit for hit in hits]
    if isinstance(document.get("_source"), dict):
        return [document["_source"]]
    # As a Lambda function is handed them.
    if isinstance(batch := document.get("Records"), list) and all(at(e, "Sns") for e in batch):
        return [_message(each["Sns"]) for each in batch]
    return [_message(document) if "TopicArn" in document else document]


def check_handshake(record: Record) -> None:
    kind = record.get("Type")
    if kind in ("SubscriptionConfirmation", "UnsubscribeConfirmation") and "TopicArn" in record:
        # We do not check SNS's signature, so only an address of Amazon's is offered as a link.
        url = str(record.get("SubscribeURL"))
        asks = "waits for" if kind == "SubscriptionConfirmation" else "has ended, and needs"
        raise ForAPerson(
            f"an Amazon SNS subscription {asks} a person's confirmation. If the topic is yours, "
            "open its SubscribeURL",
            url if SNS_URL.fullmatch(url) else "",
        )


def _message(envelope: object) -> object:
    inner = json_text.decode_or(at(envelope, "Message"))
    return inner if isinstance(inner, dict) else envelope
