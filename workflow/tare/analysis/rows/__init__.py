"""From stored records to the tables that the analysis starts from."""
