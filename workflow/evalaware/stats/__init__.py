"""Statistics: arrays in, estimates and verdicts out.

Each job imports this package, so scipy's submodules and scikit-learn are loaded only when they are used.
"""
