import django.db.models.deletion
from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models


def end_questions(apps: Apps, editor: object) -> None:
    asked = apps.get_model("triage", "Request").objects.filter(awaits_requester=True)
    asked.filter(case__closed_at__isnull=False).update(awaits_requester=False)


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0012_taken_back"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AlterField(
            model_name="request",
            name="requester",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="requests",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddIndex(
            model_name="request",
            index=models.Index(fields=["requester", "case"], name="request_by"),
        ),
        migrations.AddIndex(
            model_name="request",
            index=models.Index(
                condition=models.Q(("awaits_requester", True)),
                fields=["requester"],
                name="request_asked",
            ),
        ),
        migrations.RunPython(end_questions, migrations.RunPython.noop),
    ]
