"""RTL and oracles in, verdict out. Start at `checker.Checker`; `verdict` holds what it returns."""
