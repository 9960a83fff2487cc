"""Tables → verdicts. A rule gives one finding for one model or lineage, and the ledger gathers them."""
