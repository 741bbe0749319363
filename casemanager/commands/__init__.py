"""One module for each command of the `casemanager` program."""
