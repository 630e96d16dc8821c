from django.db import migrations, models
from django.db.models.lookups import Exact

from trail.models import Kind


class Migration(migrations.Migration):
    dependencies = [("trail", "0003_kinds")]
    operations = [
        migrations.AddIndex(
            "entry",
            models.Index(
                Kind("event"),
                *map(models.F, ["queue_id", "id", "case_id", "event"]),
                condition=~models.Q(Exact(Kind("event"), "case")),
                name="entry_kind_in_queue",
            ),
        ),
    ]
