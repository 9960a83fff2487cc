"""From a path to bytes, and from bytes to text."""

import codecs
import gzip
import io
import re
import zlib
from pathlib import Path

from evalaware.data.reader import limits
from evalaware.data.reader.table import with_plain_line_ends
from evalaware.errors import UserError

# UTF-32 comes first, because its little-endian mark begins with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
# Nearly any bytes decode as Windows-1252. These are the traces of bytes that were something else.
_NOT_WESTERN = re.compile(
    r"[À-ÿ]{5}"  # a word in Cyrillic, Greek, Hebrew or Arabic
    r"|[ƒ‚„†‡ˆ‰¤¦¨¯¸¡-£¥][À-ÿ][¡-ÿ]{2}|[ƒ‚][^ ][ƒ‚]"  # Chinese, Japanese or Korean
    r"|[a-z][À-ÖØ-ÞŽŠŒŸ¢-¥¹³][a-z]|[A-Za-z][‚„ƒ†‡ˆ‰][a-z]|[a-z]{2}[ŽŸ‚Õ]"  # Mac, DOS or Central European
    r"|[ÂÃ][¡-¿]|â€|\ufffd"  # UTF-8 with a damaged byte, or a byte that Windows-1252 lacks
)
_FENCED = re.compile(r"```\w*(\n.*\n)```", re.DOTALL)


def load(path: Path) -> bytes:
    """The file's bytes, decompressed if it is gzipped."""
    try:
        limits.check_size(path.stat().st_size)
        with path.open("rb") as file:
            data = _read_to_limit(file)
        if data.startswith(b"\x1f\x8b"):
            data = _read_to_limit(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"is a damaged gzip file ({error})") from None
    except OSError as error:
        raise UserError(f"cannot be opened ({error.strerror})") from None
    return data


def decode(data: bytes) -> str:
    """The text, with LF line ends and without byte-order marks."""
    encoding = _evident_encoding(data)
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        text = data.decode("cp1252", "replace")
        has_utf8 = re.search(r"[À-ÿ\u0800-\U0010ffff]", data.decode("utf-8", "ignore"))
        if encoding or has_utf8 or _NOT_WESTERN.search(text):
            line = data[: error.start].decode(error.encoding, "replace").count("\n") + 1
            raise UserError(
                f"line {line}: the text is not valid UTF-8, UTF-16 or Windows-1252; save the file as UTF-8"
            ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UserError(f"line {line}: found a NUL byte, so this is not a text file, or it is damaged")
    # Files that were joined have a mark at each seam, and DOS tools end a file with Ctrl-Z.
    text = with_plain_line_ends(text).lstrip("\ufeff").replace("\n\ufeff", "\n").removesuffix("\x1a")
    # A file pasted from a chat may still be inside its code fence. Its lines keep their numbers.
    fenced = _FENCED.fullmatch(text.rstrip())
    return fenced[1] if fenced else text


def _read_to_limit(file: io.BufferedIOBase) -> bytes:
    data = io.BytesIO()
    while chunk := file.read(2**20):
        data.write(chunk)
        limits.check_size(data.tell())
    return data.getvalue()


def _evident_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of each Latin letter.
    head = data[:4096]
    for encoding, halves in (("utf-16-le", head[1::2]), ("utf-16-be", head[::2])):
        if halves.count(0) > len(halves) / 2:
            return encoding
    return None
