"""Every label, sentence, table and figure."""
