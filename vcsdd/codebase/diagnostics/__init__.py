"""Read what compilers, linters and stack traces say: the error, and the lines of the project behind it."""
