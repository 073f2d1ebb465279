"""Stands in for pip, so that a harness installs nothing. A missing package fails at its import."""
