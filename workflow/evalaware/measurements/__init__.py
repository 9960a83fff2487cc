"""One folder for each thing that is measured.

A folder's `__init__` names its `SECTION` of the report, and `parts` in its module `measure` gives its tasks.
"""
