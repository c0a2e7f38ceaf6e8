"""Any crafting game as tables: a folder of CSV files, or one workbook. docs/tables.md describes the format."""
