"""A backup is a zip file that any database can restore, so it is also how an install moves from one to another.

manifest.json               the migrations that had been applied, and each table's row count and last id
tables/LABEL/N.parquet      rows of plain columns, a frame at a time
tables/LABEL/rows.jsonl     rows with files, blobs or other types, one at a time
files/NAME                  every file that a row names
"""

FORMAT = 1
MANIFEST = "manifest.json"
