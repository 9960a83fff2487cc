"""Any supported file as a `Table`."""

from pathlib import Path

from evalaware.data.reader.formats.delimited import read_delimited
from evalaware.data.reader.formats.json_records import read_json
from evalaware.data.reader.formats.lines import read_lines
from evalaware.data.reader.formats.source import decode
from evalaware.data.reader.table import Expected, Table, no_rows
from evalaware.errors import UserError


def read_table(path: Path, data: bytes, expected: Expected) -> Table:
    """Binary formats are known by their first bytes, text formats by the file's suffix."""
    # The two binary readers import slow libraries, so they load on demand.
    if data.startswith(b"PAR1") and (suffix_of(path) == ".parquet" or data.endswith(b"PAR1")):
        from evalaware.data.reader.formats.parquet import read_parquet

        return read_parquet(data)
    if data.startswith(b"PK\x03\x04"):
        from evalaware.data.reader.formats.workbook import read_workbook

        return read_workbook(data, expected)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError("is an old or password-protected Excel file; save it as .xlsx without a password")
    if not data:
        raise no_rows()
    match suffix_of(path):
        case ".csv":
            return read_delimited(decode(data), ",", expected)
        case ".tsv" | ".tab":
            return read_delimited(decode(data), "\t", expected)
        case ".json" | ".jsonl" | ".ndjson" as suffix:
            return read_json(decode(data), expected, is_lines=suffix != ".json")
        case ".txt" | ".text" | "":
            return read_lines(decode(data), expected)
        case ".parquet" | ".xlsx" as suffix:
            raise UserError(f"is not a {suffix} file, despite its name")
        case suffix:
            raise UserError(f"cannot read {suffix} files; use .csv, .tsv, .json, .jsonl, .parquet, .xlsx or .txt")


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
