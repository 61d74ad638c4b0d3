"""The customer feedback report, in each format and language, and the forms that collect feedback."""
