from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviewqueue", "0012_reasons_and_decided_notices"),
    ]

    operations = [
        migrations.AddField(
            model_name="inbox",
            name="allow_messages",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="inbox",
            name="image_hosts",
            field=models.TextField(blank=True, default=""),
        ),
    ]
