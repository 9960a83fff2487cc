"""Writers for every format, independent of the reader."""

import csv
import gzip
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

SUFFIXES = [".csv", ".tsv", ".json", ".jsonl", ".jsonl.gz", ".parquet", ".xlsx"]


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def parquet(records):
    data = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), data)
    return data.getvalue()


def encoded(records, suffix):
    """Flat records of text as the bytes of a file."""
    rows = [list(records[0]), *(list(record.values()) for record in records)]
    match suffix:
        case ".csv":
            return delimited(rows).encode()
        case ".tsv":
            return delimited(rows, delimiter="\t").encode()
        case ".json":
            return json.dumps(records, indent=1).encode()
        case ".jsonl":
            return jsonl(records).encode()
        case ".jsonl.gz":
            return gzip.compress(jsonl(records).encode())
        case ".parquet":
            return parquet(records)
    book = workbook(data=rows)
    for row in book["data"].iter_rows():
        for cell in row:
            cell.data_type = "s"  # openpyxl would take "=1" for a formula
    return saved(book)
