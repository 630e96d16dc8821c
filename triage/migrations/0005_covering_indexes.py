from django.db import migrations, models

COUNTED_BY = "queue started_at verdict closings sampled_on sampled_closer audit_chance".split()


class Migration(migrations.Migration):
    dependencies = [("triage", "0004_search_blocks")]
    operations = [
        migrations.RemoveIndex("case", "case_real_began"),
        migrations.RemoveIndex("case", "case_started"),
        migrations.AddIndex(
            "case",
            models.Index(
                fields=COUNTED_BY, condition=models.Q(verdict="real"), name="case_real_began"
            ),
        ),
        migrations.AddIndex(
            "case",
            models.Index(fields=["queue", "started_at", "id", "closed_at"], name="case_started"),
        ),
    ]
