"""One thin module per rule file. A builder is named after the kind of task that it builds."""
