from django.db import migrations, models
from django.db.models.lookups import Exact

from trail.models import Kind


class Migration(migrations.Migration):
    dependencies = [("trail", "0002_append_only")]
    operations = [
        migrations.RemoveIndex("entry", "entry_by_people"),
        migrations.AddIndex(
            "entry",
            models.Index(
                fields=["queue_id", "event", "at"],
                condition=models.Q(actor_id__isnull=False),
                name="entry_by_people",
            ),
        ),
        migrations.AddIndex(
            "entry",
            models.Index(
                fields=["event", "queue_id", "data", "at"],
                condition=models.Q(event="case.verdict"),
                name="entry_verdicts",
            ),
        ),
        migrations.AddIndex(
            "entry",
            models.Index(
                Kind("event"),
                models.F("id"),
                condition=~models.Q(Exact(Kind("event"), "case")),
                name="entry_kind",
            ),
        ),
    ]
