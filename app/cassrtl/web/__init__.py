"""`cassrtl serve`: the page, and the HTTP API behind it."""
