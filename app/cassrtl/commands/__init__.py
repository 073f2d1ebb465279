"""One module for each command. They import little, so that `--help` is quick."""
