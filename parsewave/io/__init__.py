"""Users' files, and the files of a session record."""
