"""Splits what steering does by the kind of remark, and compares directions at the same doses."""
