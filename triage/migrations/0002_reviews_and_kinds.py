from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("triage", "0001_initial")]
    operations = [
        migrations.AddIndex("case", models.Index(fields=["severity", "source"], name="case_kind")),
        migrations.RemoveIndex("case", "case_auto_closed"),
        migrations.AddIndex(
            "case",
            models.Index(
                fields=["queue", "closed_at", "id", "severity"],
                condition=models.Q(closer__gt=""),
                name="case_auto_closed",
            ),
        ),
        migrations.RemoveConstraint("review", "one_review_waits"),
        migrations.RenameField("review", "after", "before"),
        # One that is under way begins again, from beyond the newest case.
        migrations.RunSQL(
            'UPDATE triage_review SET "before" = (SELECT max(id) + 1 FROM triage_case) '
            'WHERE "before" > 0'
        ),
        migrations.AddConstraint(
            "review",
            models.UniqueConstraint(
                fields=["of", "subject"], condition=models.Q(before=0), name="one_review_waits"
            ),
        ),
    ]
