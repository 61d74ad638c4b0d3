"""Start, load and save a feature, and say where it stands."""
