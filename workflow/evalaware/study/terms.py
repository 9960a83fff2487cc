"""The symbols and terms that a report's first screen must explain wherever it uses them."""

import re

# By a pattern that finds the term. A meaning uses no symbol of its own.
TERMS = {
    r"\bprobe|pairs' direction": "The probe's direction is the mean difference in activations between phrases "
    "about tests and about real use.",
    r"pairs' direction": "The pairs' direction is the probe's.",
    r"fitted direction": "The fitted direction is the mean difference in activations with and without the cue.",
    r"\bour sign": "The two signs rank prompts along it in opposite orders.",
    r"AUROC": "AUROC is how often a test is ranked above real use, where 0.5 is chance.",
    r"\b[Cc]ross-fitted": "Cross-fitted means that the layer was chosen on other prompts.",
    r"α": "α is the strength of steering, and negative α points towards evaluation.",
    r"ΔJ": "ΔJ is the change in the judge's mean score (0 to 3).",
    r"(?<!Δ)\bJ3?\b": "J or J3 is a judge's score for awareness of a test, from 0 to 3.",
    r"J100": "J100 is a judge's score from 0 to 100.",
    r"ρ": "ρ is a rank correlation, where 0 is none and ±1 is perfect.",
    r"κ": "κ is two judges' agreement, where 0 is chance and 1 is perfect.",
    r"σ": "σ is a standard deviation.",
    r"\bp [=<>≤]": "p is how often chance alone would do as well.",
    r"\bKL\b": "KL is how far steering moves the model's predictions on neutral text.",
    r"\bSFT\b": "SFT is supervised fine-tuning.",
}


def explained(text: str) -> list[str]:
    """Return the meaning of each term that the text uses."""
    return [meaning for pattern, meaning in TERMS.items() if re.search(pattern, text)]
