"""Any file as a stream of chunks. Its content tells its format, whatever its name."""

import codecs
import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import BinaryIO

import chardet
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base.errors import AtlasError
from themeatlas.ingest.archives import ZIP, File
from themeatlas.ingest.chunks import LONG_ROW, MAX_ROW_BYTES, TOO_DEEP, Chunk
from themeatlas.ingest.delimited import delimited_chunks
from themeatlas.ingest.dialect import UNKNOWN_FORMAT, sniff
from themeatlas.ingest.json_records import is_json, json_records
from themeatlas.ingest.parquet import parquet_chunks
from themeatlas.ingest.records import record_chunks, with_mapped_columns
from themeatlas.ingest.workbooks import WORKBOOK, Workbook, open_workbook
from themeatlas.ingest.xml_records import xml_records

# zipfile meets a damaged version or flag with NotImplementedError.
_DAMAGED = EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, NotImplementedError
PARTITION_BYTES = 24 * 2**20
_ENCODING_SAMPLE = 8 * 2**20
_DIALECT_SAMPLE = 2**18


def file_chunks(
    file: File, sheet: str | None = None, most: int | None = None
) -> Generator[Chunk, None, None]:
    """At least one chunk, of about `most` bytes. Each has all the columns of those before it."""
    most = most or PARTITION_BYTES
    with explained(), file.unpacked() as (data, fraction):
        magic = _peek(data, 4)
        if magic == b"PAR1":
            yield from map(_bounded, parquet_chunks(data, most))
        elif magic in (ZIP, WORKBOOK):
            yield from _sheet_chunks(open_workbook(data), sheet, most)
        else:
            for chunk in _text_chunks(data, most):
                yield replace(chunk, fraction=fraction())


def workbook_in(file: File) -> Workbook | None:
    with explained(), file.unpacked() as (data, _):
        return open_workbook(data) if _peek(data, 4) in (ZIP, WORKBOOK) else None


@contextmanager
def explained() -> Iterator[None]:
    """Turns the ways in which reading fails into what to do about them."""
    try:
        yield
    except _DAMAGED:
        raise AtlasError("The compressed file is damaged or cut short. Get a new copy.") from None
    except RecursionError:
        raise AtlasError(TOO_DEEP) from None
    except (UnicodeError, pa.ArrowException, csv.Error, OSError) as error:
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            raise AtlasError("The file mixes text encodings. Save it again as UTF-8.") from None
        if re.search("straddl|field limit", str(error)):
            raise AtlasError(LONG_ROW) from None
        raise AtlasError(f"The file cannot be read: {error}") from None


def _text_chunks(data: BinaryIO, most: int) -> Iterator[Chunk]:
    sample = _peek(data, _ENCODING_SAMPLE)
    encoding = encoding_of(sample)
    head = codecs.decode(sample[:_DIALECT_SAMPLE], encoding, "ignore")
    if is_json(head):
        with io.TextIOWrapper(data, encoding) as text:
            yield from map(_bounded, record_chunks(json_records(text), most))
    elif re.match(r"\s*<[?!a-zA-Z]", head):
        yield from record_chunks(xml_records(data), most)
    else:
        dialect = sniff(head, cut=len(sample) > _DIALECT_SAMPLE)
        yield from map(with_mapped_columns, delimited_chunks(data, encoding, dialect, most))


def encoding_of(sample: bytes) -> str:
    """chardet would take UTF-8 with one damaged character for a code page, and garble the rest."""
    text = sample.decode(errors="replace")
    damaged = text.count("\ufffd")
    if len(text) - len(text.encode("ascii", "ignore")) > 4 * damaged:
        return "utf-8-sig"
    encoding = chardet.detect(sample, max_bytes=_ENCODING_SAMPLE)["encoding"]
    if encoding is None:
        raise AtlasError(UNKNOWN_FORMAT)
    return "utf-8" if encoding == "ascii" else encoding  # the rest may not be


def _sheet_chunks(workbook: Workbook, wanted: str | None, most: int) -> Iterator[Chunk]:
    sheet = workbook.choose(wanted)
    path, notes = workbook.sheets[sheet], () if wanted else workbook.notes(sheet)
    with path.open("rb") as data:
        sample, size = _peek(data, _DIALECT_SAMPLE), path.stat().st_size
        dialect = sniff(sample.decode(errors="ignore"), size > len(sample), delimiters=",")
        for chunk in delimited_chunks(data, "utf8", dialect, most):
            yield replace(with_mapped_columns(chunk), notes=notes, fraction=data.tell() / size)


def _bounded(chunk: Chunk) -> Chunk:
    """CSV's limit on a row holds for a field of any other format."""
    for name, column in zip(chunk.table.column_names, chunk.table.columns, strict=True):
        if (pc.max(pc.binary_length(column)).as_py() or 0) > MAX_ROW_BYTES:
            raise AtlasError(
                f"A value of '{name[:40]}' is longer than {MAX_ROW_BYTES // 2**20} MB. "
                "Shorten or remove it."
            )
    return chunk


def _peek(data: BinaryIO, size: int) -> bytes:
    head = data.read(size)
    data.seek(0)
    return head
