"""What calamine would lose from a workbook.

It joins raised text to the rest, so that 10³ becomes 103, it gives a blank for a cell formula that
was never calculated, and it does not report an .ods file's merged cells.
"""

import io
import re
from collections.abc import Iterator
from zipfile import ZipFile

import xlrd
from lxml import etree

from .cells import UNSAVED
from .rows import InputFile

Position = tuple[int, int]  # A row and a column, from 0.

MAX_UNPACKED_BYTES = 2**31
#: calamine holds every cell between the first and the last value, at 32 bytes each.
MAX_EMPTY_CELLS = 2**24

_SUPERSCRIPTS = dict(zip("0123456789+-−– ", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻ ", strict=True))
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>/]*>\s*<(?!/)')
_WORTH_PARSING = re.compile(
    rb"superscript|text-position|table:formula|[<:]f[ >/][^<]*(?:</[\w:]*f>)?\s*"
    rb"(?:</[\w:]*c>|<[\w:]*v ?/>|<[\w:]*v>0?<)"
)
_ODF = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}"
_OFFICE, _STYLE, _TABLE, _TEXT = (_ODF % name for name in ("office", "style", "table", "text"))


def spelled_out(file: InputFile, content: bytes) -> bytes:
    """Return an .xlsx or .ods file with superscripts as characters, and `UNSAVED` for no result."""
    with ZipFile(io.BytesIO(content)) as source, ZipFile(result := io.BytesIO(), "w") as copy:
        if sum(member.file_size for member in source.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError(f"{file} unpacks to over 2 GB. Save its sheet as .csv.")
        parts = {name: source.read(name) for name in source.namelist()}
        # A program that calculates nothing asks for this, and may write 0 for every result.
        is_uncalculated = b'fullCalcOnLoad="1"' in parts.get("xl/workbook.xml", b"")
        for name, part in parts.items():
            if name.startswith("xl/worksheets/"):
                _check_extent(file, part)
            if name.endswith(".xml") and _WORTH_PARSING.search(part):
                root = _parsed(part)
                if name == "content.xml":
                    _spell_out_ods(root)
                else:
                    _spell_out_xlsx(root, is_uncalculated)
                part = etree.tostring(root, encoding="utf-8")
            copy.writestr(name, part)
    return result.getvalue()


def raised_cells_of_xls(file: InputFile, content: bytes, title: str) -> dict[Position, str]:
    """Return the text of each cell of an .xls sheet that has formatting within it."""
    try:
        book = xlrd.open_workbook(
            file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except Exception as error:  # xlrd meets damage with errors of every type.
        raise ValueError(f"{file} is damaged ({error}). Save it as .xlsx.") from None
    sheet, cells = book.sheet_by_name(title), {}
    for position, runs in sheet.rich_text_runlist_map.items():
        text = sheet.cell_value(*position)
        fonts = {0: book.xf_list[sheet.cell_xf_index(*position)].font_index, **dict(runs)}
        ends = [*list(fonts)[1:], len(text)]
        cells[position] = "".join(
            _raised(text[start:end]) if book.font_list[font].escapement == 1 else text[start:end]
            for (start, font), end in zip(fonts.items(), ends, strict=True)
        )
    return cells


def merged_cells_of_ods(content: bytes, title: str) -> Iterator[tuple[Position, Position]]:
    """Yield the top and the bottom of each cell that is merged downwards."""
    with ZipFile(io.BytesIO(content)) as source:
        part = source.read("content.xml")
    if b"rows-spanned" not in part:
        return
    for table in _parsed(part).iter(f"{_TABLE}table"):
        top = 0
        for row in table.iter(f"{_TABLE}table-row") if table.get(f"{_TABLE}name") == title else ():
            left = 0
            for cell in row:
                if (n_rows := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                    yield (top, left), (top + n_rows - 1, left)
                left += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            top += int(row.get(f"{_TABLE}number-rows-repeated", 1))


def _parsed(part: bytes) -> etree._Element:
    return etree.fromstring(part, etree.XMLParser(resolve_entities=False))


def _raised(text: str) -> str:
    if set(text) <= set(_SUPERSCRIPTS):
        return "".join(map(_SUPERSCRIPTS.__getitem__, text))
    return f"^{{{text}}}"


def _check_extent(file: InputFile, sheet: bytes) -> None:
    n_filled, last_row, last_column = 0, 0, b""
    for cell in _FILLED_CELL.finditer(sheet):
        n_filled, last_row = n_filled + 1, max(last_row, int(cell[2]))
        if (len(cell[1]), cell[1]) > (len(last_column), last_column):
            last_column = cell[1]
    width = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(last_column)))
    if last_row * width - n_filled > MAX_EMPTY_CELLS:
        raise ValueError(
            f"{file} has a sheet with values as far as column {last_column.decode()} and row "
            f"{last_row}, and almost none between. Delete the stray cells."
        )


def _spell_out_xlsx(root: etree._Element, is_uncalculated: bool) -> None:
    for run in root.iterfind(".//{*}r/{*}rPr/{*}vertAlign[@val='superscript']/../../{*}t"):
        run.text = _raised(run.text or "")
    for cell in root.findall(".//{*}c/{*}f/.."):
        result = cell.findtext("{*}v")
        is_empty_text = result == "" and cell.get("t") == "str"
        if not (result or is_empty_text) or (result == "0" and is_uncalculated):
            etree.strip_elements(cell, "{*}v")
            cell.set("t", "str")
            etree.SubElement(cell, cell.tag.removesuffix("c") + "v").text = UNSAVED


def _spell_out_ods(root: etree._Element) -> None:
    # A position is "super", "sub" or a signed percentage, and then a size.
    raised_styles = {
        properties.getparent().get(f"{_STYLE}name")
        for properties in root.iter(f"{_STYLE}text-properties")
        if re.match("super|[1-9]", properties.get(f"{_STYLE}text-position", ""))
    }
    for cell in root.iter(f"{_TABLE}table-cell"):
        for span in cell.iterfind(f"{_TEXT}p//{_TEXT}span"):
            if span.get(f"{_TEXT}style-name") in raised_styles:
                span.text, span[:] = _raised("".join(span.itertext())), []
                cell.attrib.pop(f"{_OFFICE}string-value", None)
        if cell.get(f"{_TABLE}formula") and not (len(cell) or cell.get(f"{_OFFICE}value-type")):
            cell.attrib.update(
                {f"{_OFFICE}value-type": "string", f"{_OFFICE}string-value": UNSAVED}
            )
