"""Evaluation awareness, replicated. Every module is private: the interface is the command line."""
