from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("cases", "0001_initial")]

    # The tables keep their names.
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Reliance", "cases_reliance"),
                migrations.RenameModel("Reliance", "DecisionStatement"),
            ]
        )
    ]
