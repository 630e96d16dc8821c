"""Answers "how do these fields map?", from a sample's profile.

It may not put a mapping to use, which a person does. It may not have records skipped, nor decide
which end of a short numeric scale is the worse: either could hide a real alert.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from agents.mapper import roles
from agents.mapper.contract import Choice, MappingDraft
from agents.mapper.profile import IN_LIST, Field, Profile
from agents.models import Status
from common.text import count, shorten
from triage.intake.cleaning import FIRING, RESOLVED, SEVERITIES, word_of
from triage.intake.times import AmbiguousDate, order_shown_by, read_time

# Below this a field's name says nothing for it, and only its values do.
LEAST, SURE = 1.0, 4.0
# More would not be short enough to review.
FALLBACKS, ENTITIES, VALUES_LISTED = 3, 6, 12
LISTS = set(
    "alerts alarms records items events value results findings incidents data entries issues "
    "hits rows".split()
)
BEGUN = "activated alarm alert create created critical down failed failing fired opened".split()
OVER = "clear close fixed recovery up".split()
STATES = dict.fromkeys([*FIRING, *BEGUN], "firing") | dict.fromkeys([*RESOLVED, *OVER], "resolved")
TIME_OF_DAY = re.compile(r"\d\d?:\d\d")
Role = Callable[[Field], float]


def draft(profile: Profile) -> MappingDraft:
    lead, fields = _where_records_are(profile)
    single = [field for field in fields if field.values and IN_LIST not in field.steps]
    titles = _covering(single, roles.title)
    if not titles:
        return MappingDraft(
            status=Status.ABSTAINED,
            reason="no_title",
            summary="No field of the sample holds text that could be a title.",
            confidence=0,
        )

    def choice(key: str, found: list[Field], **more: object) -> Choice:
        given = {
            "value": " || ".join(each.path for each in found),
            "evidence": _evidence(found, profile),
        }
        return Choice.model_validate({"key": key} | given | more)

    choices = [*lead, choice("title", titles, is_guess=roles.title(titles[0]) < SURE)]
    if times := _covering(single, roles.time):
        if hour := _time_of_day(times[0], single):
            joined = f"join(' ', [{times[0].path}, {hour.path}])"
            choices.append(choice("time", [times[0], hour], value=joined))
        else:
            choices.append(choice("time", times))
        choices += _dates(times[0])
    for found in _best(single, roles.severity):
        lookup, doubt = _severity(found)
        evidence = f"{_evidence([found], profile)}{doubt}"
        choices.append(
            choice("severity", [found], value=lookup, evidence=evidence, is_guess=bool(doubt))
        )
    for found in _best(
        [f for f in single if set(map(word_of, f.distinct)) & set(STATES)], roles.state
    ):
        choices.append(choice("state", [found], value=_state(found)))
    if named := _entities(fields, titles):
        value = [{roles.entity(found)[0]: found.path} for found in named]
        choices.append(choice("entities", named, value=value))
    rest = [field for field in single if field not in titles]
    for key, role in ("id", roles.id), ("link", roles.link), ("description", roles.description):
        choices += [choice(key, [found]) for found in _best(rest, role)]
    guesses = [each.key for each in choices if each.is_guess]
    notes = [f"Check {', '.join(guesses)}."] * bool(guesses) + ["It found no time."] * (not times)
    return MappingDraft(
        status=Status.PARTIAL if notes else Status.ANSWERED,
        reason="guessed" if guesses else "mapped" if times else "no_time",
        summary=" ".join([f"Drafted from {count(profile.records, 'record')}.", *notes]),
        confidence=min(1, roles.title(titles[0]) / 10),
        choices=tuple(choices),
    )


def _where_records_are(profile: Profile) -> tuple[list[Choice], list[Field]]:
    """A list holds the records if its items make better alerts than what is around it."""
    lists: dict[str, list[Field]] = {}
    for field in profile.fields:
        if IN_LIST in field.steps[:-1]:
            steps = field.steps[field.steps.index(IN_LIST) + 1 :]
            outer, _, inner = field.path.partition(f"{IN_LIST}.")
            if steps[0] != IN_LIST and inner and outer.count('"') % 2 == 0:
                lists.setdefault(outer, []).append(replace(field, steps=steps, path=inner))

    def worth(fields: list[Field]) -> float:
        single = [field for field in fields if IN_LIST not in field.steps]
        return sum(max([0, *map(role, single)]) for role in (roles.title, roles.time))

    def list_worth(path: str) -> float:
        points = worth(lists[path]) - 2 * path.count(".")
        return points + (3 if path.rpartition(".")[2].lower() in LISTS else -SURE)

    best = max(lists, key=list_worth, default=None)
    if best is None or list_worth(best) <= worth(profile.fields):
        return [], profile.fields
    evidence = "The items of this list have more of a title and a time than what is around them"
    return [Choice(key="records", value=best, evidence=evidence)], lists[best]


def _best(fields: list[Field], role: Role) -> list[Field]:
    return sorted((field for field in fields if role(field) >= 3), key=role, reverse=True)[:1]


def _covering(fields: list[Field], role: Role) -> list[Field]:
    """The best field, and then the best for the records that lack it."""
    chosen: list[Field] = []
    covered: set[int] = set()
    for field in sorted(fields, key=role, reverse=True):
        if role(field) > (SURE if chosen else LEAST) and not field.present <= covered:
            chosen.append(field)
            covered |= field.present
    return chosen[:FALLBACKS]


def _time_of_day(day: Field, fields: list[Field]) -> Field | None:
    """The field beside a bare date that holds its hour."""
    if day.numbers or any(":" in each for each in day.distinct):
        return None
    beside = (f for f in fields if f.steps[:-1] == day.steps[:-1] and f.present >= day.present)
    hours = (f for f in beside if f.names[-1] in (["time"], [*day.names[-1][:-1], "time"]))
    return next((f for f in hours if all(map(TIME_OF_DAY.match, f.distinct))), None)


def _dates(field: Field) -> Iterator[Choice]:
    if order := order_shown_by(field.distinct):
        yield Choice(key="dates", value=order.value, evidence="Some dates can be read only so")
        return
    for text in field.distinct:
        try:
            read_time(text)
        except AmbiguousDate:
            evidence = f"{text} could be either. Write day-first or month-first"
            yield Choice(key="dates", value=None, evidence=evidence, is_guess=True)
            return
        except ValueError:
            continue


def _severity(field: Field) -> tuple[object, str]:
    """The lookup, and what is in doubt about it."""
    if field.type == "number" and (top := max(field.numbers, default=0)) > 5:
        scale = next((each for each in (10, 15) if top <= each), 100)
        bands = {
            0: "low",
            scale * 4 // 10: "medium",
            scale * 7 // 10: "high",
            scale * 9 // 10: "critical",
        }
        return {"field": field.path, "at_least": bands}, f". The scale is taken to rise to {scale}"
    unknown = sorted(each for each in field.distinct if word_of(each) not in SEVERITIES)
    if not unknown:
        return field.path, ""
    values = dict.fromkeys(unknown[:VALUES_LISTED], "medium")
    return {"field": field.path, "values": values}, ". Say what each of these values means"


def _state(field: Field) -> object:
    unknown = [each for each in field.distinct if word_of(each) not in FIRING | RESOLVED]
    values = {each: STATES.get(word_of(each), "firing") for each in unknown[:VALUES_LISTED]}
    return {"field": field.path, "values": values} if values else field.path


def _entities(fields: list[Field], titles: list[Field]) -> list[Field]:
    found: dict[tuple[str, ...], Field] = {}
    for field in sorted(fields, key=lambda each: -roles.entity(each)[1]):
        if roles.entity(field)[1] > 2 and field not in titles:
            found.setdefault(tuple(field.distinct), field)
    return list(found.values())[:ENTITIES]


def _evidence(fields: list[Field], profile: Profile) -> str:
    return "; ".join(
        f"{each.path} is {each.type} in {len(each.present)} of {profile.records}, "
        f"{len(each.distinct)} distinct, such as {shorten(each.distinct[0], 50)!r}"
        for each in fields
    )
