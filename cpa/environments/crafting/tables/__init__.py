"""Any crafting game as tables: a folder of CSV files, or one workbook. docs/data.md describes the format."""
