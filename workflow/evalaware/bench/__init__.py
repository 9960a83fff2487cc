"""`evalaware bench`: time the steering sweep and capture against the usual ways of doing them."""

from evalaware.bench.command import main

__all__ = ["main"]
