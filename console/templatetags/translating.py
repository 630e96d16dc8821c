"""Django's `translate`, done once for each language. A queue's page has a hundred of them."""

from django.template import Context, Library, Node, TemplateSyntaxError
from django.template.base import Parser, Token
from django.templatetags.i18n import do_translate
from django.utils.translation import get_language

register = Library()


class Remembered(Node):
    def __init__(self, node: Node) -> None:
        self.node = node
        self.by_language: dict[str | None, str] = {}

    def render(self, context: Context) -> str:
        if (language := get_language()) not in self.by_language:
            self.by_language[language] = self.node.render(context)
        return self.by_language[language]


@register.tag
def translate(parser: Parser, token: Token) -> Node:
    node = do_translate(parser, token)
    if node.asvar or node.filter_expression.filters or node.filter_expression.var.literal is None:
        raise TemplateSyntaxError("translate takes only a literal here. Use blocktranslate.")
    return Remembered(node)
