"""The sample customers, cases and studies that `serve --samples` installs."""
