"""Play sessions on disk: attempts in SQLite, and a bag for each."""
