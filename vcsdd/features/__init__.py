"""A feature's records: find them, read them in any released format, and save them."""
