"""CloudWatch alarms, from SNS, EventBridge, a Lambda action or `describe-alarms`."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from triage.formats.base import Fields, Format, Irrelevant, NotAnAlert, Record, at, mapping
from triage.formats.expressions import Expression

SETUP = """\
aws sns subscribe --topic-arn TOPIC --protocol https \\
  --notification-endpoint '$url?token=TOKEN'

SNS then asks for a confirmation. It appears among this source's dead letters, with its link.

Or use an EventBridge API destination, with the API key name X-API-Key and the value TOKEN,
and the pattern {"source": ["aws.cloudwatch"], "detail-type": ["CloudWatch Alarm State Change"]}"""
ARN = re.compile(r"arn:aws:cloudwatch:([a-z0-9-]+):(\d*)")
DIMENSIONS = Expression(
    "[Dimensions, Trigger.Dimensions, (Trigger || @).Metrics[].MetricStat.Metric.Dimensions[],"
    " (detail || alarmData).configuration.metrics[].metricStat.metric.dimensions][]"
)
# Dimensions come in no order, and the first entity is what an alarm is grouped by.
NAMING = re.compile(r"(id|name|identifier|host|balancer)$", re.IGNORECASE)
# These come with the name of their cluster, group or image. The narrowest is first.
NARROW = ("PodName", "InstanceId", "host", "ServiceName", "Service", "DBInstanceIdentifier")


def unwrap(document: Record) -> Iterable[object]:
    lists = [document.get(name) for name in ("MetricAlarms", "CompositeAlarms")]
    found = [each for each in lists if isinstance(each, list)]
    return [alarm for each in found for alarm in each] if found else [document]


def read(record: Record) -> Fields:
    detail = mapping(record.get("detail") or record.get("alarmData"))
    if "operation" in detail and record.get("detail-type") != "CloudWatch Alarm State Change":
        raise Irrelevant
    name = record.get("AlarmName") or detail.get("alarmName")
    state = record.get("NewStateValue") or record.get("StateValue") or at(detail, "state", "value")
    if not name and not state:
        return _plain_message(record)
    resources = record.get("resources")
    arn = (
        record.get("AlarmArn")
        or record.get("alarmArn")
        or (resources[0] if resources and isinstance(resources, list) else "")
    )
    # `describe-alarms` names its account nowhere else.
    region, owner = match.groups() if (match := ARN.match(str(arn))) else (None, None)
    account = owner or record.get("AWSAccountId") or record.get("account")
    key = name and [account, region or record.get("Region") or record.get("region"), name]
    texts = [
        record.get("AlarmDescription") or at(detail, "configuration", "description"),
        record.get("NewStateReason") or record.get("StateReason") or at(detail, "state", "reason"),
    ]
    is_blind = state == "INSUFFICIENT_DATA"
    return Fields(
        title=name,
        time=record.get("StateChangeTime")
        or record.get("StateUpdatedTimestamp")
        or at(detail, "state", "timestamp")
        or record.get("time"),
        # Missing data neither fires nor resolves, but whoever asked to be told of it is told.
        state=None if is_blind else "firing" if state == "ALARM" else state,
        severity="info" if is_blind else None,
        description="\n".join(str(text) for text in texts if text),
        link=region
        and f"https://console.aws.amazon.com/cloudwatch/home?region={region}"
        f"#alarmsV2:alarm/{quote(str(name), safe='', errors='replace')}",
        entities=[("resource", _dimensions(record))],
        id=key,
        series=key,
    )


def _dimensions(record: Record) -> list[object]:
    pairs: list[tuple[str, object]] = []
    for each in map(mapping, DIMENSIONS(record)):
        lower = {name.lower(): value for name, value in each.items()}
        is_pair = lower.keys() == {"name", "value"}
        pairs += [(str(lower["name"]), lower["value"])] if is_pair else each.items()
    return [value for _, value in sorted(pairs, key=lambda pair: _rank(pair[0]))]


def _rank(name: str) -> tuple[int, bool, str]:
    return NARROW.index(name) if name in NARROW else len(NARROW), not NAMING.search(name), name


def _plain_message(record: Record) -> Fields:
    """Anything may be published to the topic, such as a test from the console."""
    if "TopicArn" not in record:
        raise NotAnAlert("a CloudWatch alarm has an `AlarmName` or a `detail.alarmName`")
    return Fields(
        title=record.get("Subject") or record.get("Message"),
        time=record.get("Timestamp"),
        description=record.get("Message"),
        id=record.get("MessageId"),
    )


FORMAT = Format(read, unwrap, setup=SETUP)
