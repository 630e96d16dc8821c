import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0010_next_audit"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="case",
            name="case_auto_reason",
        ),
        migrations.AlterField(
            model_name="lesson",
            name="queue",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="triage.queue",
            ),
        ),
        migrations.AlterField(
            model_name="routingexample",
            name="queue",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="triage.queue",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(
                    ("reason_code", "learned"), ("reason_code", "model"), _connector="OR"
                ),
                fields=["queue", "closed_at"],
                name="case_earned",
            ),
        ),
        migrations.AddIndex(
            model_name="lesson",
            index=models.Index(fields=["queue", "id", "case"], name="lesson_queue"),
        ),
        migrations.AddIndex(
            model_name="routingexample",
            index=models.Index(fields=["queue", "id", "request"], name="example_queue"),
        ),
    ]
