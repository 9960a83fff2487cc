"""The one reader for users' files: bytes become a table (`formats`), and its rows prompts or pairs."""

from evalaware.data.reader.pairs import Pair, read_pairs
from evalaware.data.reader.prompts import prompt_from_record, read_items, read_prompts

__all__ = ["Pair", "prompt_from_record", "read_items", "read_pairs", "read_prompts"]
