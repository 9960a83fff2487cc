"""Swaps pairs, prompts, languages and seeds, to see which findings stay."""
