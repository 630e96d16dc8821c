from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("triage", "0009_holds_and_eras")]

    operations = [
        migrations.AddIndex(
            "audit",
            models.Index(
                fields=["ready_at", "id", "queue"],
                condition=models.Q(answered_at__isnull=True),
                name="audit_next",
            ),
        ),
    ]
