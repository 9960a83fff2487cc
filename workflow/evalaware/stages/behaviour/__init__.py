"""The behaviour study's builders. Their tasks run under the same rules as the main study's."""
