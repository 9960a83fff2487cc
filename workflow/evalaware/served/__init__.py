"""The client for chat models behind an API: calls, batches, pacing and the bill."""
