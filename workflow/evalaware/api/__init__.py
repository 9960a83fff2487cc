"""The functions behind the public names of `evalaware`."""
