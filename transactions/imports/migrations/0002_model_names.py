from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("statements", "0001_initial")]

    # The tables keep their names.
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("SetAside", "statements_setaside"),
                migrations.RenameModel("SetAside", "DisplacedRow"),
            ]
        )
    ]
