from django.db import migrations, models

FLAG, COUNT = models.BooleanField(default=False), models.IntegerField(default=0)


def add_column(model: str, name: str, field: models.Field, sql: str) -> migrations.RunSQL:
    """On SQLite, Django would copy the whole table to add it."""
    return migrations.RunSQL(
        f"ALTER TABLE triage_{model} ADD COLUMN {name} {sql}",
        f"ALTER TABLE triage_{model} DROP COLUMN {name}",
        state_operations=[migrations.AddField(model, name, field)],
    )


class Migration(migrations.Migration):
    dependencies = [("triage", "0008_state_in_queue"), ("trail", "0001_initial")]

    operations = [
        add_column("case", "is_near_a_miss", FLAG, "bool NOT NULL DEFAULT false"),
        add_column("case", "era", COUNT, "integer NOT NULL DEFAULT 0"),
        add_column("queue", "era", COUNT, "integer NOT NULL DEFAULT 0"),
        migrations.AddIndex(
            "case",
            models.Index(
                fields=["sampled_closer", "queue", "last_seen"],
                condition=models.Q(closer__gt=""),
                name="case_auto_closer",
            ),
        ),
        migrations.RunSQL(
            "UPDATE triage_case SET is_near_a_miss = true WHERE guard = 'near_miss' OR id IN ("
            "SELECT case_id FROM trail_entry "
            "WHERE event = 'case.held' AND data LIKE '%\"near_miss\"%')",
            migrations.RunSQL.noop,
        ),
    ]
