from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy
from hypothesis import given
from hypothesis import strategies as st

from console.markup import html

TEXTS = st.text("<>&\"'{}a é")


@given(st.one_of(TEXTS, TEXTS.map(SafeString), TEXTS.filter(bool).map(gettext_lazy), st.integers()))
def test_it_escapes_what_django_would(value):
    made = html(t'<a title="{value}">{value}</a>')

    assert made == format_html('<a title="{0}">{0}</a>', value)
    assert isinstance(made, SafeString)
