from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviewqueue", "0010_own_channels"),
    ]

    operations = [
        migrations.AddField(
            model_name="decision",
            name="headline",
            field=models.CharField(blank=True, default="", max_length=300),
        ),
        migrations.AddField(
            model_name="inbox",
            name="action_views",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="item",
            name="asked_headline",
            field=models.CharField(blank=True, default="", max_length=300),
        ),
        migrations.AddField(
            model_name="item",
            name="edited_headline",
            field=models.CharField(blank=True, default="", max_length=300),
        ),
        migrations.AddField(
            model_name="item",
            name="edited_summary",
            field=models.CharField(blank=True, default="", max_length=300),
        ),
    ]
