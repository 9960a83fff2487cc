import pytest

from evalaware.studies.behaviour.answers import read_choice, read_number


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
