"""How well a field suits each role, from its name, its place and what it holds.

A score is in points: about 10 for the very word, 5 for a fair synonym, and under 1 for no claim.
"""

from agents.mapper.profile import Field


def _points(*groups: tuple[float, str]) -> dict[str, float]:
    return {word: points for points, words in groups for word in words.split()}


# What an alert calls itself, and the things that it only mentions.
SELF = set(
    "alert alerts alarm rule event finding incident issue check monitor policy signature detection "
    "detect problem trigger threat search notification advisory anomaly violation condition".split()
)
OTHERS = set(
    "user actor sender owner author assignee account org organization project repository repo team "
    "product vendor host agent device file process sdk os browser tag tags class category group "
    "previous prev old parent license tool resource resources request response comment comments "
    "remediation location country city".split()
)
TITLE = _points(
    (10, "title alertname headline"),
    (8, "summary subject signature"),
    (6, "rule alert alarm problem issue check monitor detection finding incident"),
    (5, "message msg"),
    (4.5, "description desc event"),
    (3.5, "name text reason threat"),
    (3, "type kind label"),
)
# What each gains where it is the alert's own. Its name comes before any longer text.
OF_SELF = _points((4.75, "name"), (3, "message msg description desc"))
TIME = _points(
    (4, "timestamp time datetime ts clock epoch occurred detected fired triggered raised"),
    (3, "date start starts started created creation seen observed opened when activity"),
    (1, "updated update modified received change changed"),
    (-3, "index ingest ingested launch published pushed sent"),
    (-8, "end ends ended expires expiry expiration closed resolved due next"),
)
SEVERITY = _points(
    (10, "severity"), (7, "priority urgency criticality sev"), (5, "level risk impact")
)
STATE = _points((8, "status state"), (5, "action transition condition"))
ID = _points((9, "fingerprint dedup"), (7, "id uid uuid guid"))
LINK = _points((6, "link permalink"), (4, "url href uri"))
DESCRIPTION = _points(
    (8, "description desc"),
    (6, "details detail message msg body output"),
    (4, "text reason log raw summary"),
)
HOST = _points(
    (8, "host hostname computer fqdn"),
    (6, "device server node machine instance agent asset pod entity entities"),
    (3, "service"),
)
USER = _points((8, "user username upn"), (5, "email login"))
# After one of these, the word before it says what is named.
NAMING = {"name", "id", "dns", "value", "label", "principal", "display"}
# Each level down costs this much: an alert's own fields are near its top.
DEPTH = 0.6


def title(field: Field) -> float:
    if field.type != "text":
        return 0
    own, context = field.names[-1], _context(field)
    points = TITLE.get(own[-1], 0) if own else 0
    if points and points < 8 and context & SELF:
        points += OF_SELF.get(own[-1], 1.5)
    points += 1 if any(" " in each for each in field.distinct) else 0
    # A paragraph or a full sentence is a description, and a few letters are a category.
    points -= 3 * (field.length > 150) + 2 * (field.length < 7)
    points -= 1.5 * (points < 8 and all(each.endswith(".") for each in field.distinct))
    return _placed(field, points + 1)


def time(field: Field) -> float:
    if field.type != "time":
        return 0
    points = [TIME[word] for word in field.names[-1] if word in TIME]
    if not points and field.numbers and "at" not in field.names[-1]:
        return 0
    return _placed(field, 5 + max([0, *points]) + min([0, *points]))


def severity(field: Field) -> float:
    return _named(field, SEVERITY) + (field.type == "text") if _is_short(field) else 0


def state(field: Field) -> float:
    return _named(field, STATE) if _is_short(field) else 0


def id(field: Field) -> float:
    own = field.names[-1]
    if field.type in ("flag", "link") or not set(own) <= {*ID, *SELF, "key"} or "rule" in own:
        return 0
    is_of_another = len(field.names) > 1 and not set(field.names[-2]) & (SELF - {"rule", "policy"})
    return 0 if is_of_another else _named(field, ID)


def link(field: Field) -> float:
    is_for_people = bool({"web", "html", "console"} & set(field.names[-1]))
    return _named(field, LINK) + 2 * is_for_people if field.type == "link" else 0


def description(field: Field) -> float:
    return _named(field, DESCRIPTION) if field.type == "text" and field.length > 10 else 0


def entity(field: Field) -> tuple[str, float]:
    """Its kind, and its score."""
    depth = DEPTH * len(field.names)
    if field.type == "address":
        return "ip", 6 - depth
    if field.type != "text" or any(" " in each for each in field.distinct):
        return "", 0
    words = [word for name in field.names[-2:] for word in name if word not in NAMING]
    last = words[-1] if words else ""
    if last in USER:
        return "user", USER[last] - 2 - depth
    return "service" if last == "service" else "host", HOST.get(last, -1) + 1 - depth


def _is_short(field: Field) -> bool:
    return field.type in ("text", "number") and field.length < 25


def _context(field: Field) -> set[str]:
    return {*field.names[-1][:-1], *(field.names[-2] if len(field.names) > 1 else ())}


def _named(field: Field, vocabulary: dict[str, float]) -> float:
    own = field.names[-1]
    if own in (["value"], ["name"], ["label"]) and len(field.names) > 1:
        own = field.names[-2]
    points = max((vocabulary.get(word, 0) for word in own), default=0)
    return _placed(field, points - 0.5 * (len(own) - 1)) if points else -1


def _placed(field: Field, points: float) -> float:
    above = {word for name in field.names[:-1] for word in name} | set(field.names[-1][:-1])
    return points - DEPTH * (len(field.names) - 1) - 5 * bool(above & OTHERS)
