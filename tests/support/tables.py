"""Writes rows as the kinds of file that people import."""

import csv
import io
import zipfile

import openpyxl

HOME = "https://shop.example"


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(
                [
                    int(cell) if cell.isdecimal() else cell == "true" if cell in ("true", "false") else cell
                    for cell in row
                ]
            )
    book.save(content := io.BytesIO())
    return content.getvalue()


def zipped(text):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("all_inlinks.csv", text)
    return content.getvalue()
