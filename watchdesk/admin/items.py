"""The list of any section, and the page on which one of its items is changed."""

import json
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_GET, require_http_methods

from common.errors import Conflict, Forbidden, NotFound, Refusal
from common.specs import Item
from common.text import shorten, storable
from console.exports import files
from console.pages import Request, for_administrators, signed_in
from console.words import word
from watchdesk.admin import wording
from watchdesk.admin.item_form import ItemForm
from watchdesk.config import applying, browser_limits
from watchdesk.config.catalog import SECTIONS
from watchdesk.config.sections import given
from watchdesk.config.writing import whole_config

PAGE = 100


@require_GET
@for_administrators
def index(request: Request) -> HttpResponse:
    return render(request, "admin/index.html", {"sections": list(map(_about, SECTIONS))})


@require_GET
@for_administrators
def section(request: Request, key: str) -> HttpResponse:
    about = _about(key)
    search, after = (storable(request.GET.get(name, ""))[:255] for name in ("q", "after"))
    found = SECTIONS[key].listed(search.strip(), after, PAGE + 1)
    context = {
        "section": about,
        "items": [(spec.name, _summary(spec)) for spec in found[:PAGE]],
        "next": found[PAGE - 1].name if len(found) > PAGE else None,
    }
    return render(request, "admin/section.html", context)


@require_http_methods(["GET", "POST"])
@for_administrators
def item(request: Request, key: str) -> HttpResponse:
    """With no `name` in the query, a new one. Nothing is applied that has not been shown first."""
    about, name, posted = _about(key), storable(request.GET.get("name", "")), request.POST
    before = SECTIONS[key].named(name) if name else None
    if name and before is None:
        raise NotFound(
            gettext("There is no {kind} {name!r}. It may just have been removed.").format(
                kind=word(about["kind"]), name=name
            )
        )
    is_removal = before is not None and "remove" in posted
    form = ItemForm(key, before, posted if posted and not is_removal else None)
    seen = posted.get("seen", "") if posted and before else applying.version_of(before)
    context: dict[str, Any] = {
        "section": about,
        "name": name,
        "form": form,
        "seen": seen,
        "is_removal": is_removal,
        "runs_program": browser_limits.program_in(before),
    }
    if is_removal or form.is_valid():
        spec = None if is_removal else form.spec
        wanted, name = applying.version_of(spec) or "removal", spec.name if spec else name
        is_reviewed = posted.get("reviewed") == wanted and "review" not in posted
        try:
            changes = applying.apply_one(
                key, name, spec, seen=seen, actor=request.user, dry_run=not is_reviewed
            )
        except Refusal as refusal:
            cause = str(refusal).removeprefix(f"{key}.{name}.")
            if is_removal or (before and isinstance(refusal, Conflict)):
                context |= {"refusal": cause, "is_stale": isinstance(refusal, Conflict)}
            else:
                form.add_fault(cause)
        else:
            if is_reviewed:
                return _applied(request, key, spec, is_new=before is None)
            context |= {"changes": changes, "reviewed": wanted}
    return render(request, "admin/item.html", context)


@require_GET
@signed_in
def export(request: Request) -> HttpResponse:
    if not request.user.sees_whole_desk:
        raise Forbidden(gettext("The config is for administrators and the desk's auditors."))
    files.note("config", request.user)
    headers = {"Content-Disposition": 'attachment; filename="desk.yaml"'}
    return HttpResponse(whole_config(), "application/yaml; charset=utf-8", headers=headers)


def _applied(request: Request, key: str, spec: Item | None, *, is_new: bool) -> HttpResponse:
    messages.success(request, gettext("The change is applied, and is in the trail."))
    # What is new still needs its way in.
    if is_new and (key == "sources" or getattr(spec, "service", False)):
        return redirect("admin-tokens")
    return redirect("people") if is_new and key == "users" else redirect("admin-section", key)


def _about(key: str) -> dict[str, str]:
    if key not in SECTIONS:
        raise NotFound(gettext("The config has no section {key!r}.").format(key=key))
    about = str(wording.ABOUT.get(key, ""))
    return {"key": key, "kind": SECTIONS[key].kind, "title": wording.title(key), "about": about}


def _summary(spec: Item) -> list[tuple[str, str]]:
    _, *values = given(spec).items()
    return [
        (wording.label(name), shorten(_plain(value), 80))
        for name, value in values
        if not isinstance(value, dict)
    ]


def _plain(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_plain, value)) or gettext("none")
    if isinstance(value, bool):
        return gettext("yes") if value else gettext("no")
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else str(value)
