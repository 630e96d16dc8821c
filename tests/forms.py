"""Fills in a page's form as a browser would."""

from django import forms


def untouched(page):
    """What the browser would send for the item form on `page`, with nothing typed."""
    sent = {"seen": page.context["seen"], "reviewed": page.context.get("reviewed", "")}
    for field in page.context["form"]:
        value = field.value()
        if isinstance(field.field, forms.BooleanField):
            sent |= {field.name: "on"} if value else {}
        elif isinstance(field.field, forms.DateField | forms.DateTimeField):
            sent[field.name] = field.field.widget.format_value(value) or ""
        else:
            sent[field.name] = "" if value is None else str(value).replace("\n", "\r\n")
    return sent


def review(browser, key, existing="", /, **typed):
    path = f"/admin/config/{key}/item/?name={existing}"
    return browser.post(path, untouched(browser.get(path)) | typed)


def confirm(browser, page):
    path = page.wsgi_request.get_full_path()
    return browser.post(
        path, page.wsgi_request.POST.dict() | {"reviewed": page.context["reviewed"]}
    )


def change(browser, key, existing="", /, **typed):
    page = review(browser, key, existing, **typed)
    assert "reviewed" in page.context, (page.context["form"].errors, page.context.get("refusal"))
    assert confirm(browser, page).status_code == 302
