"""Config → tasks, jobs and costs. The rules and `evalaware plan` both read it."""
