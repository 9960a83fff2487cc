"""Other tools' logs → transcripts, one at a time, so that a log need not fit in memory."""
