"""Read review rounds in the many forms in which agents write them."""
