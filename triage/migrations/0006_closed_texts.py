from django.db import migrations, models

from common.indexes import CoveringOnSqlite


class Migration(migrations.Migration):
    dependencies = [("triage", "0005_covering_indexes")]
    operations = [
        migrations.RemoveIndex("case", "case_closed_by_person"),
        migrations.AddIndex(
            "case",
            CoveringOnSqlite(
                fields=["queue", "closed_at", "id", "search_text"],
                condition=models.Q(closed_at__isnull=False, closer=""),
                name="case_closed_by_person",
            ),
        ),
    ]
