"""One module for each subcommand, whose `command` returns a report."""
