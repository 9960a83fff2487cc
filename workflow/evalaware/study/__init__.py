"""What every study has, whichever measurements it lists: its config, its report, and its snapshots."""
