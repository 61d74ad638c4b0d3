"""Open what earlier releases and the VCSDD plugin stored. Nothing else knows their formats.

A feature is migrated in memory each time that it is read, and saved in the present format only when a command
changes it. So two branches that move different features never touch the same file.
"""
