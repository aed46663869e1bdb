"""Gives the text of a list in any kind of file. Addresses, views and the explorer's boxes all hold lists as text."""

import csv
import io

from crawler.base.errors import CrawlError
from crawler.base.sheets import File, Sheet, TextSheet, explaining_damage, not_a_table, open_sheets
from crawler.base.user_files import decode
from crawler.discover.list_rows import has_url

MAX_BYTES = 1_000_000_000


def read_list_file(file: File) -> tuple[str, str]:
    """The result is the name of the sheet that has the list, and its text, in which a workbook's cells have tabs between them."""
    # A pipe can be read only once, so its kind can't be looked at first.
    sheets = [TextSheet(file.name, lambda: file.path.open("rb"), "none")] if file.path.is_fifo() else open_sheets(file)
    texts = [(sheet.name, _text_of(sheet)) for sheet in sheets]
    if len(texts) == 1:
        return texts[0]
    match [(name, text) for name, text in texts if has_url(text)]:
        case []:
            raise CrawlError(f"{file.name} holds no URL, in any of its {len(texts)} sheets.")
        case [only]:
            return only
        case several:
            raise CrawlError(
                f"Both {several[0][0]} and {several[1][0]} hold URLs. Save the one to use as its own file."
            )


def _text_of(sheet: Sheet) -> str:
    if isinstance(sheet, TextSheet):
        with explaining_damage(sheet.name), sheet.open() as stream:
            content = stream.read(MAX_BYTES + 1)
        _require_small(sheet, len(content))
        if "\0" in (text := decode(content)):
            raise not_a_table(sheet.name)
        return text
    writer = csv.writer(lines := io.StringIO(), delimiter="\t", lineterminator="\n")
    for _, row in sheet.rows():
        # With no line breaks in cells, a line's number is that of its row.
        writer.writerow([" ".join(cell.splitlines()) for cell in row] if any(row) else [])
        _require_small(sheet, lines.tell())
    return lines.getvalue()


def _require_small(sheet: Sheet, size: int) -> None:
    if size > MAX_BYTES:
        raise CrawlError(f"{sheet.name} is larger than 1 GB. Split the list.")
