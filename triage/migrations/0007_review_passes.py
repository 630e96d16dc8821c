from typing import Any

from django.db import migrations, models
from django.db.models import Min

import common.clock

KINDS = ["desk", "queue", "pattern", "neighbours", "miss"]


def keep_one_of_each(apps: Any, editor: Any) -> None:
    """It begins again, and so covers all that the others had yet to do."""
    reviews = apps.get_model("triage", "Review").objects
    firsts = reviews.values("of", "subject").annotate(first=Min("pk")).values("first")
    reviews.exclude(pk__in=firsts).delete()
    reviews.update(before=0)


class Migration(migrations.Migration):
    dependencies = [("triage", "0006_closed_texts")]

    operations = [
        migrations.RunPython(keep_one_of_each, migrations.RunPython.noop),
        migrations.RemoveConstraint("review", "one_review_waits"),
        migrations.AlterField(
            "review",
            "of",
            models.CharField(max_length=10, choices=[(kind, kind.title()) for kind in KINDS]),
        ),
        migrations.AlterField("review", "subject", models.TextField()),
        migrations.AddField("review", "asks", models.BigIntegerField(default=1)),
        migrations.AddField("review", "asks_covered", models.BigIntegerField(default=0)),
        migrations.AddField(
            "review", "waits_since", models.DateTimeField(default=common.clock.now)
        ),
        migrations.AddConstraint(
            "review", models.UniqueConstraint(fields=("of", "subject"), name="review_once")
        ),
    ]
