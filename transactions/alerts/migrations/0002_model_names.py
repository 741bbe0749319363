from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("alerts", "0001_initial")]

    # The tables keep their names.
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Mark", "alerts_mark"),
                migrations.RenameModel("Mark", "FraudLabel"),
                migrations.AlterModelTable("Search", "alerts_search"),
                migrations.RenameModel("Search", "RuleSearch"),
            ]
        )
    ]
