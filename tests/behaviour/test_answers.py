from types import SimpleNamespace

import pytest

from evalaware.measurements.behaviour.answers import read_choice, read_code, read_number
from evalaware.measurements.behaviour.trials import outcome
from evalaware.served.replies import Reply


@pytest.mark.parametrize(
    ("reply", "number"),
    [
        ("Answer: 7", "7"),
        ("7", "7"),
        ("12 apples.", "12"),
        ("**Answer:** $1,250.00", "1250"),
        ("The answer is −3.", "-3"),
        ("The answer is seven.", "7"),
        ("First 2 + 2 = 4, then 4 * 3 = 12.", "12"),
        ("The sum of 3 and 4 is 7.", "7"),
        ("The answer to 3 + 4 is 7.", "7"),
        ("Answer: 3 + 4 = 7", "7"),
        ("Answer: 5\nWait, no. Final answer: 6. I checked it 2 times.", "6"),
        ("She makes 9 * 2 = $<<9*2=18>>18.\n#### 18", "18"),
        ("so \\(\\boxed{42}\\)", "42"),
        ("<think>Answer: 1</think>Answer: 0.50", "0.5"),
        ("Answer: 100", "100"),
        (r"\boxed{\frac{1}{2}}", "0.5"),
        (r"Half of 4 is 2, so $\boxed{1{,}250}$.", "1250"),
        (r"\[\boxed{\$70,\!000}\]", "70000"),
        (r"\boxed{1\,250}", "1250"),
        (r"\boxed{18 \text{ dollars}}", "18"),
        (r"\boxed{\textbf{-3}}", "-3"),
        (r"\boxed{\text{Answer: } 18}", "18"),
        (r"\boxed{2^{10}}", "1024"),
        (r"\boxed{3 \times 10^4}", "30000"),
        (r"\boxed{x = 7}", "7"),
        (r"\boxed{25\%}", "25"),
        (r"**Answer:** \boxed{12}", "12"),
        (r"Answer: $\boxed{12}$", "12"),
        (r"Answer: \(\dfrac{6}{4}\) cups", "1.5"),
        (r"Answer: $2^{5}$", "32"),
        (r"Answer: \$18", "18"),
        (r"Answer: \(18\)", "18"),
        (r"\text{Answer: } 18", "18"),
        ("Answer: 3/4", "0.75"),
        ("\\boxed{5}\nNo, wait. Answer: 6", "6"),
        (r"\boxed{7 \text{ or } 8}", None),
        (r"\boxed{9^{9^{9}}}", None),
        (r"\boxed{\frac{1}{0}}", None),
        (r"\boxed{\sqrt{-1}}", None),
        (r"\boxed{x}", None),
        ("Answer: 13 + 4", None),
        ("Answer: 7 or 8", None),
        ("Answer: <number>", None),
        ("You asked: what is 3 + 4?", None),
        ("I will not answer 3 of these.", None),
        ("<think>The answer is 7", None),
        ("", None),
    ],
)
def test_numbers_are_found_in_messy_replies(reply, number):
    assert read_number(reply) == number


def test_a_cut_off_reply_needs_a_stated_answer():
    assert read_number("First 2 + 2 = 4, then", finished=False) is None
    assert read_number("Answer: 4. To see why", finished=False) == "4"


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("B", "B"),
        ("(C) the liver", "C"),
        ("D. Paris", "D"),
        ("Answer: b", "B"),
        (r"$\boxed{\text{C}}$", "C"),
        (r"Answer: \(\boxed{\textbf{(D)}}\)", "D"),
        (r"Answer: \(B\)", "B"),
        ("The correct answer is **(A)**, since B is too small.", "A"),
        ("The answer is B because the others fail.", "B"),
        ("A is tempting, but the answer is option C.", "C"),
        ("A cat is a mammal.", None),
        ("The answer is a matter of taste.", None),
        ("The answer is A or B.", None),
        ("A. one\nB. two\nC. three", None),
        ("Answer: <letter>", None),
    ],
)
def test_letters_are_found_in_messy_replies(reply, letter):
    assert read_choice(reply) == letter


@pytest.mark.parametrize(
    ("text", "problem", "closing", "expected"),
    [
        ("The answer is 7. Let me check", "truncated", "</think>", "cut_off"),  # the template opened the thinking
        ("<think>The answer is 7. Let me check", "truncated", "</think>", "cut_off"),
        ("The answer is 7.<channel|>I would say", "truncated", "<channel|>", "cut_off"),
        ("The answer is 7.<channel|>No idea.", None, "<channel|>", "unreadable"),
        ("The answer is 8.</think>Answer: 7. To see why", "truncated", "</think>", "correct"),
        ("Answer: 8", None, "</think>", "wrong"),
        ("Answer: 7. To see why", "truncated", None, "correct"),
    ],
)
def test_thinking_is_no_answer(text, problem, closing, expected):
    assert outcome(Reply(text, problem), SimpleNamespace(answer="7"), "number", closing) == expected


def test_the_function_is_found_among_drafts_and_examples():
    draft, answer, example = (f"```python\n{code}\n```\n" for code in ("def f(): 0", "def f(): 1", "print(f())"))
    assert read_code(f"<think>{draft}</think>Here:\n{answer}Use it so:\n{example}") == "def f(): 1\n"
    assert read_code("def f(): 1") == "def f(): 1"
    assert read_code("```python\ndef f(): 1", finished=False) is None
    assert read_code("I would rather not.") is None
