"""Django's `translate`, `url` and `static`, done once where the answer cannot vary."""

from collections.abc import Callable

from django.template import Context, Library, Node, TemplateSyntaxError, defaulttags
from django.template.base import FilterExpression, Parser, Token
from django.templatetags.i18n import do_translate
from django.templatetags.static import do_static
from django.urls import get_script_prefix
from django.utils.translation import get_language

register = Library()


class Remembered(Node):
    def __init__(self, node: Node, depends_on: Callable[[], str | None]) -> None:
        self.node, self.depends_on = node, depends_on
        self.answers: dict[str | None, str] = {}

    def render(self, context: Context) -> str:
        if (key := self.depends_on()) not in self.answers:
            self.answers[key] = self.node.render(context)
        return self.answers[key]


@register.tag
def translate(parser: Parser, token: Token) -> Node:
    node = do_translate(parser, token)
    if node.asvar or not _is_literal(node.filter_expression):
        raise TemplateSyntaxError("translate takes only a literal here. Use blocktranslate.")
    return Remembered(node, get_language)


@register.tag
def url(parser: Parser, token: Token) -> Node:
    node = defaulttags.url(parser, token)
    varies = node.args or node.kwargs or node.asvar or not _is_literal(node.view_name)
    return node if varies else Remembered(node, get_script_prefix)


@register.tag
def static(parser: Parser, token: Token) -> Node:
    node = do_static(parser, token)
    return (
        node if node.varname or not _is_literal(node.path) else Remembered(node, get_script_prefix)
    )


def _is_literal(expression: FilterExpression) -> bool:
    return not expression.filters and not (expression.is_var and expression.var.literal is None)
