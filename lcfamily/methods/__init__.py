"""One short file a method: its mathematics."""
