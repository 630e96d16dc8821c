from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0007_review_passes"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["queue", "state", "id"], name="case_state_in_queue"),
        ),
    ]
