"""The catalogues in locale/. `make messages` brings them up to date, and compiles them."""

import io
import os
import re
from pathlib import Path

import django
from babel.messages import Catalog, mofile, pofile
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from django.utils.translation import templatize

ROOT = Path(__file__).parent.parent
APPS = "accounts agents approvals console triage watchdesk".split()
FILES = sorted(ROOT.glob("locale/*/LC_MESSAGES/django.po"))
KEYWORDS = DEFAULT_KEYWORDS | {
    "gettext_lazy": None,
    "gettext_noop": None,
    "pgettext_lazy": ((1, "c"), 2),
}


def marked():
    """All that the source marks, with the machine values and labels that pages show."""
    from console import words
    from watchdesk.admin import wording
    from watchdesk.config.catalog import SECTIONS, spec_of

    catalog = Catalog()
    sources = [path.read_text() for app in APPS for path in sorted((ROOT / app).rglob("*.py"))]
    for path in sorted(ROOT.glob("templates/**/*.html")):
        # Python's tokenizer would take the margins for indentation.
        sources.append(re.sub(r"(?m)^[ \t]+", "", templatize(path.read_text())))
    for source in sources:
        if "gettext" in source or " _(" in source:
            for _, message, _, context in extract("python", io.BytesIO(source.encode()), KEYWORDS):
                catalog.add(message, context=context)
    for word in words.WORDS:
        catalog.add(word, context=words.CONTEXT)
    for label in words.LABELS:
        catalog.add(label)
    keys = {*SECTIONS, *(name for key in SECTIONS for name in spec_of(key).model_fields)}
    for key in sorted(keys - wording.LABELS.keys()):
        catalog.add(wording.in_english(key), context=wording.CONTEXT)
    return catalog


def read(path):
    with path.open("rb") as file:
        return pofile.read_po(file)


def compiled(catalog):
    file = io.BytesIO()
    mofile.write_mo(file, catalog)
    return file.getvalue()


def refresh():
    template = marked()
    for path in FILES:
        catalog = read(path)
        catalog.update(template, no_fuzzy_matching=True, update_creation_date=False)
        with path.open("wb") as file:
            pofile.write_po(file, catalog, width=100, sort_output=True, ignore_obsolete=True)
        path.with_suffix(".mo").write_bytes(compiled(read(path)))


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    refresh()
