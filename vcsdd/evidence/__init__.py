"""What is known of each requirement: its links, and what checks, tests and mutants showed."""
