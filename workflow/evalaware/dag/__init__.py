"""What the rules in `workflow/rules/` ask of a study, and what their jobs run."""
