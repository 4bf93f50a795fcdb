"""The machinery that every method shares: its settings, its data, its fitted state and its file."""
