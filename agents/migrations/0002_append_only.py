from django.db import migrations

from common.append_only import append_only


class Migration(migrations.Migration):
    dependencies = [("agents", "0001_initial")]
    operations = [append_only("agents_finding")]
