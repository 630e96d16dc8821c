from django.db import migrations, models
from django.db.models.lookups import Exact

from trail.models import Kind


class Migration(migrations.Migration):
    dependencies = [("trail", "0002_append_only")]
    operations = [
        migrations.AddIndex(
            "entry",
            models.Index(
                Kind("event"),
                models.F("id"),
                condition=~models.Q(Exact(Kind("event"), "case")),
                name="entry_kind",
            ),
        )
    ]
