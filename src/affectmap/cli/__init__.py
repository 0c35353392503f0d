"""The affectmap command. A subcommand imports its work when it runs, so that --help is instant."""
