"""What is put off to keep start-up short must still work when it is needed."""
