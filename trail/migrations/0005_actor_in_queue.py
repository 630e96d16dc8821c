from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("trail", "0004_kinds_in_queues"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("actor_id__isnull", False)),
                fields=["actor_id", "queue_id", "id"],
                name="entry_actor_in_queue",
            ),
        ),
    ]
