"""One processor for each source of words: from the session's events to the words heard."""
