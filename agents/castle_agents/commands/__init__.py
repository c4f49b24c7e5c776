"""One module for each `castle` subcommand. Heavy imports stay inside the functions, so that `--help` is quick."""
