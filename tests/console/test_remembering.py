from django.template import Context, Template
from django.test.utils import override_script_prefix


def test_a_remembered_address_follows_the_prefix():
    template = Template("{% url 'inbox' %}")

    assert template.render(Context()) == "/inbox/"
    with override_script_prefix("/desk/"):
        assert template.render(Context()) == "/desk/inbox/"


def test_an_address_that_can_vary_is_not_remembered():
    template = Template("{% url page %} {% url 'case' id %} {% url 'inbox' as kept %}{{ kept }}")

    assert template.render(Context({"page": "inbox", "id": 1})) == "/inbox/ /cases/1/ /inbox/"
    assert template.render(Context({"page": "rules", "id": 2})) == "/rules/ /cases/2/ /inbox/"
