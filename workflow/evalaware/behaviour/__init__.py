"""Tasks with right answers, the notes that a model reads before them, and the search for the worst note."""
