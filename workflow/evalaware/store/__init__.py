"""Keys, journals, atomic files and stored formats."""
