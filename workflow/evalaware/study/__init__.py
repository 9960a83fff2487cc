"""A study composes measurements, and owns its further settings, tables, findings and figures."""
