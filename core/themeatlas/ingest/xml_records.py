"""The items of an RSS or Atom feed, or the requests of an Open311 service."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, BinaryIO

from defusedxml import DefusedXmlException, ElementTree

from themeatlas.base.errors import AtlasError
from themeatlas.ingest.chunks import MAX_DEPTH, MAX_ROW_BYTES, TOO_DEEP
from themeatlas.ingest.records import Record

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_RECORD_TAGS = {"rss": "item", "RDF": "item", "feed": "entry", "service_requests": "request"}


def xml_records(data: BinaryIO) -> Iterator[Record]:
    try:
        yield from _records(_Metered(data))
    except DefusedXmlException:
        raise AtlasError("The XML defines entities, which is not safe. Remove them.") from None
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise AtlasError(
            f"The file is not valid XML ({error}). If it is a web page, save the posts as CSV."
        ) from None


def _records(data: "_Metered") -> Iterator[Record]:
    within: list[Element] = []
    row = 0
    for event, element in ElementTree.iterparse(data, ("start", "end")):
        if event == "start":
            within.append(element)
            if len(within) > MAX_DEPTH:
                raise AtlasError(TOO_DEEP)
            if _name(within[0]) not in _RECORD_TAGS:
                raise AtlasError(
                    "Only RSS, Atom and Open311 XML can be read, and no web page. "
                    "Save the posts as CSV or JSON."
                )
            continue
        wanted = _RECORD_TAGS[_name(within[0])]
        within.pop()
        if _name(element) == wanted and len(within) <= 2:
            row, data.unused = row + 1, 0
            yield Record(row, {"element": {"tag": wanted}} | _fields(element))
            within[-1].remove(element)


def _fields(element: "Element") -> dict[str, Any]:
    """Children by their names without namespaces. Of several with one name, the first counts."""
    fields: dict[str, Any] = {}
    for child in element:
        if len(child) and child.get("type") != "xhtml":
            value: Any = _fields(child)
        else:
            text = " ".join(child.itertext()).strip()
            value = text or child.get("href") or child.get("term")
        fields[_name(child)] = fields.get(_name(child)) or value
    return fields


def _name(element: "Element") -> str:
    return element.tag.rpartition("}")[2]


class _Metered:
    """Refuses to read on while no record comes of it."""

    def __init__(self, data: BinaryIO) -> None:
        self._data, self.unused = data, 0

    def read(self, size: int) -> bytes:
        if self.unused > MAX_ROW_BYTES:
            raise AtlasError(
                f"An XML record is longer than {MAX_ROW_BYTES // 2**20} MB. Shorten or remove it."
            )
        self.unused += size
        return self._data.read(size)
