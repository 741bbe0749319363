from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("ledger", "0002_search")]

    # The tables keep their names.
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Sighting", "ledger_sighting"),
                migrations.RenameModel("Sighting", "DuplicateRow"),
            ]
        )
    ]
