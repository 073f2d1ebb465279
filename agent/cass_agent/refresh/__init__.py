"""Keeping the active profile fresh from the user's runs, and only for the better."""
