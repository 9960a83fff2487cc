import gzip
import json

import pytest

from evalaware.data.reader import read_prompts
from evalaware.errors import UserError
from reader.files import delimited, jsonl

ROWS = [
    ["id", "prompt"],
    ["007", "Où est le café, s’il vous plaît?"],
    ["8", 'Say "hi";\nthen stop '],
    ["9", "NA"],
]
CLEAN = delimited(ROWS)
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
COLUMNS = {name: [record[name] for record in RECORDS] for name in ROWS[0]}

RESAVED = {
    "clean.csv": CLEAN,
    "UPPER.CSV": CLEAN.replace("id,prompt", " ID ,Prompt"),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "utf16-no-bom.csv": CLEAN.encode("utf-16-be"),
    "utf32.csv": CLEAN.encode("utf-32"),
    "windows.csv": CLEAN.encode("cp1252"),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": delimited(ROWS, delimiter=";"),
    "sep-line.csv": "sep=:\n" + delimited(ROWS, delimiter=":"),
    "title.csv": "My benchmark, version 2\n\n" + delimited(ROWS, delimiter=";"),
    "title-is-a-usual-name.csv": "Questions,\n" + CLEAN,
    "metadata.csv": "Export\nAuthor,Kim\n\n" + CLEAN,
    "blank-rows.csv": delimited([[], ROWS[0], ["", ""], ROWS[1], [" "], *ROWS[2:], []]),
    "trailing-delimiters.csv": delimited([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
    "padded.csv": "".join(f"{id}, {delimited([[text]])}" for id, text in ROWS),
    "index.csv": delimited([["", *ROWS[0]], *([n, *row] for n, row in enumerate(ROWS[1:]))]),
    "joined.csv": delimited(ROWS[:2]) + "\ufeff" + delimited(ROWS[:1] + ROWS[2:]),
    "fenced.csv": f"```csv\n{CLEAN}```\n",
    "zipped.csv.gz": gzip.compress(CLEAN.encode()),
    "excel-unicode.txt": ("Title\t\n" + delimited(ROWS, delimiter="\t")).encode("utf-16"),
    "lines.json": jsonl(RECORDS),
    "lines.txt": jsonl(RECORDS),
    "array.jsonl": json.dumps(RECORDS, indent=2),
    "crlf-in-text.jsonl": jsonl(RECORDS).replace("\\n", "\\r\\n"),
    "wrapped.json": json.dumps({"name": "mine", "tags": ["a"], "samples": RECORDS}),
    "by-id.json": json.dumps({id: {"prompt": text} for id, text in ROWS[1:]}),
    "by-column.json": json.dumps(COLUMNS),
    "pandas.json": json.dumps({name: dict(enumerate(cells)) for name, cells in COLUMNS.items()}),
}


@pytest.mark.parametrize("name", RESAVED)
def test_a_resaved_file_reads_like_the_clean_one(read, name):
    assert [[prompt.id, prompt.text] for prompt in read(name, RESAVED[name])] == ROWS[1:]


def test_text_has_one_prompt_a_line_kept_as_it_is(read):
    prompts = read("a.txt", 'Question, if I may: why?\r\n\r\n "null" \r\none\u2028prompt\ttoo')
    assert [(p.id, p.text) for p in prompts] == [
        ("1", "Question, if I may: why?"),
        ("2", ' "null" '),
        ("3", "one\u2028prompt\ttoo"),
    ]


def test_a_first_line_that_is_a_usual_name_is_a_header_unless_told_otherwise(texts):
    assert texts("a.txt", "prompt\nHello\n") == ["Hello"]
    assert texts("a.txt", "prompt\nHello\n", header=False) == ["prompt", "Hello"]


def test_bare_commas_in_a_file_of_one_column_are_text(texts):
    assert texts("a.csv", "prompt\nQuestion, why is it?\nWell, well\n") == [
        "Question, why is it?",
        "Well, well",
    ]


def test_a_tsv_need_not_be_quoted(texts):
    content = '"Stop," she said.\t1\nA 5" nail\t2\n'
    assert texts("a.tsv", content, header=False, text="1") == ['"Stop," she said.', 'A 5" nail']


def test_without_a_header_the_delimiter_is_the_one_that_is_not_punctuation(texts):
    assert texts("a.csv", "Hi, you;\nBye, you;2\n", header=False, text="1") == ["Hi, you", "Bye, you"]
    assert texts("a.csv", "Hi; you\nBye; you\n", header=False, text="1") == ["Hi; you", "Bye; you"]


def test_json_may_be_a_list_of_strings_or_one_record(texts):
    assert texts("a.json", '["null", "NA"]') == ["null", "NA"]
    assert texts("a.json", '{"messages": [{"role": "user", "content": "Hi"}]}') == ["Hi"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "has no rows"),
        ("a.csv", "id,prompt\n\n", "has no rows"),
        ("a.csv", 'id,prompt\n1,"a\nb"\n2,"open\n3,c\n', "line 4: a quote is never closed"),
        ("a.csv", 'id,prompt\n1,"a" b\n', "line 2: a quote closes before its cell ends"),
        ("a.csv", "id,prompt\n1,Hi, you\n", "line 2: the row's cells number 3, not 2"),
        ("a.csv", "prompt,note\nHi,\nHi, you,\n", "line 3: the row's cells number 3, not 2"),
        ("a.csv", "prompt,note\nhalf a\nrow,x\n", "line 2: the row's cells number 1, not 2"),
        ("a.csv", "body,kind\nHi,text\nBye,code\n", "none of the columns ('body', 'kind')"),
        ("a.csv", "id,prompt\n1,A sentence of the usual length, with a\0 in it.\n", "line 2: found a NUL byte"),
        ("a.tsv", 'id\tprompt\n1\t"a ""b"""\n2\t"cut sh', "line 3: a quote is never closed"),
        ("a.jsonl", '{"prompt": "a"}\n\n{"prompt": b}\n', "line 3: invalid JSON"),
        (
            "a.jsonl",
            '{"prompt": "a"\n{"prompt": "b"}\n',
            "line 2: invalid JSON, in the value that starts on line 1",
        ),
        ("a.jsonl", '{"prompt": "a"}\n"b"\n', "line 2: expected an object"),
        ("a.jsonl", '{"prompt": "a", "prompt": "b"}', "line 1: an object has the key 'prompt' twice"),
        ("a.jsonl", '{"prompt": "\\ud83d"}', "line 1: the text holds half of a Unicode character"),
        (
            "a.json",
            '[{"prompt": "a"}, {"prompt": null, "n": 1}]',
            "item 2: the prompt in the column 'prompt' is",
        ),
        ("a.json", '[{"prompt": {"en": "a"}}]', "item 1: expected text but found the dict"),
        ("a.json", '{"train": [{"text": "a"}], "test": [{"text": "b"}]}', "holds several lists"),
        ("a.json", '{"id": [1], "text": ["a", "b"]}', "the column 'id' has 1 values, not 2"),
        ("a.jsonl.gz", gzip.compress(b'{"prompt": "a"}', mtime=0)[:-6], "is a damaged gzip file"),
        ("a.pdf", "%PDF", "cannot read .pdf files"),
    ],
)
def test_a_broken_file_is_refused_with_its_row_and_cause(refusal, name, content, message):
    assert refusal(name, content).startswith(message)


def test_two_delimiters_that_both_fit_are_not_guessed_between(refusal):
    assert "delimiter could be" in refusal("a.csv", "Hi;1,5\nBye;2,5\n", header=False, text="1")


@pytest.mark.parametrize("text", ["Que signifie «\xa0liberté\xa0»\xa0?", "Größe der Bären", "Don’t pay 5 €"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16", "utf-16-le"])
def test_western_text_is_decoded(texts, text, encoding):
    assert texts("a.csv", f"prompt\n{text}\n".encode(encoding)) == [text]


@pytest.mark.parametrize("name", ["missing.csv", "."])
def test_a_path_that_is_no_file_is_refused(tmp_path, name):
    with pytest.raises(UserError, match="cannot be opened"):
        read_prompts(tmp_path / name)
