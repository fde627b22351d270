"""The fast path through polars finds the cells of every worksheet that the XML parser does."""

import io
from datetime import date, datetime, time, timedelta
from random import Random
from zipfile import ZipFile

import openpyxl
import pytest
from openpyxl.xml.constants import SHARED_STRINGS

import treec
from treec.io import spreadsheet_xml
from treec.io.sources import open_sheet
from treec.options import ReadingOptions

ORDINARY = [
    '<c r="{}"><v>1.5</v></c>',
    '<c r="{}" s="2" t="s"><v>7</v></c>',
    '<c r="{}" t="n" s="1"><v>1E-3</v></c>',
    '<c r="{}" s="3"/>',
    '<c r="{}"></c>',
    '<c r="{}"><f>A1&lt;2</f><v></v></c>',
    '<c r="{}" t="str"><f t="shared" si="0"/><v>a &amp; b</v></c>',
    '<c r="{}" t="inlineStr"><is><t xml:space="preserve"> é&#233;\n&amp;lt;</t></is></c>',
    '<c r="{}" t="inlineStr"><is><t></t></is></c>',
]
ODD = [
    "<c><v>2</v></c>",
    '<c t="b" r="{}"><v>1</v></c>',
    '<c\nr="{}"><v>3</v></c>',
    '<c r="{}"> <v>4</v> </c>',
    '<!-- <c r="{}"><v>5</v></c> -->',
    '<c r="{}" t="str"><v><![CDATA[<c ]]></v></c>',
    '<c r="{}" t="str"><v>a\r\nb</v></c>',
    '<c r="{}" t="inlineStr"><is><r><t>a</t></r><r><t>b</t></r></is></c>',
    '<x:c r="{}"><x:v>6</x:v></x:c>',
]


def random_worksheet(random):
    oddness, main = random.choice([0, 0, 0.05]), spreadsheet_xml._MAIN[1:-1]
    xml = f'<worksheet xmlns="{main}" xmlns:x="{main}"><sheetData>'
    for line in range(1, random.randint(1, 9)):
        forms = ((random.choice(ODD if random.random() < oddness else ORDINARY), at) for at in ("A", "B", "AC"))
        cells = "".join(form.format(f"{at}{line}") for form, at in forms)
        xml += f'<row r="{line}">{cells}</row{" " * (random.random() < oddness)}>'
    return (xml + '</sheetData><mergeCells><mergeCell ref="A1:A2"/></mergeCells></worksheet>').encode()


def test_both_paths_find_the_same_cells(monkeypatch):
    taken = []
    for seed in range(150):
        xml = random_worksheet(random := Random(seed))
        monkeypatch.setattr(spreadsheet_xml, "_BLOCK_BYTES", random.choice([500, 5000]))
        fast, plain = spreadsheet_xml._regular(io.BytesIO(xml)), spreadsheet_xml._parsed(io.BytesIO(xml))
        taken.append(fast is not None)
        assert fast is None or (fast.cells.rows(), fast.merged) == (plain.cells.rows(), plain.merged), seed
    assert sum(taken) > 80 and not all(taken)


def test_each_kind_of_cell_is_read_as_it_is_shown():
    shown = [
        (1.5, "General", "1.5"),
        (0.1 + 0.2, "0.00", "0.3"),
        (-3, "General", "-3"),
        (10**15 + 1, "General", "1000000000000001"),
        (0.135, "0.0%", "13.5%"),
        (501, "00000", "00501"),
        (True, "General", "true"),
        ("a & <b>", "General", "a & <b>"),
        ("#DIV/0!", "General", "#DIV/0!"),
        (date(2024, 1, 31), "dd/mm/yyyy", "2024-01-31T00:00:00"),
        (datetime(2024, 1, 31, 9, 30), "yyyy-mm-dd h:mm", "2024-01-31T09:30:00"),
        (time(9, 30), "h:mm", "09:30:00"),
        (timedelta(hours=30), "[h]:mm:ss", "30:00:00"),
    ]
    book = openpyxl.Workbook()
    book.save("empty.xlsx")
    for line, (value, number_format, _) in enumerate(shown, 1):
        book.active.cell(line, 1, value).number_format = number_format
    book.save("a.xlsx")
    sheet = open_sheet("a.xlsx", ReadingOptions(no_header=True))
    assert sheet.text_rows()[0] == [(text,) for *_, text in shown]
    assert set(sheet.real_numbers("column1")) == {"1.5", "0.3", "13.5%"}
    with pytest.raises(treec.TreecError, match="is empty"):
        open_sheet("empty.xlsx", ReadingOptions())


@pytest.mark.parametrize("padding", ["", " "], ids=["fast", "plain"])
def test_escapes_are_decoded_once_in_every_kind_of_string(padding):
    text = "a_x000D__x005F_x000D_x005F__xD83D__xde00_"
    cells = '"s"><v>0</v>', f'"inlineStr"><is><t>{text}</t></is>', f'"str"><f>A1</f><v>{text}</v>'
    rows = "".join(f'<row><c r="A{at}" t={cell}{padding}</c></row>' for at, cell in enumerate(cells, 1))
    main, kind = spreadsheet_xml._MAIN[1:-1], f'<Override PartName="/strings.xml" ContentType="{SHARED_STRINGS}"/>'
    openpyxl.Workbook().save("empty.xlsx")
    with ZipFile("empty.xlsx") as empty, ZipFile("a.xlsx", "w") as book:
        parts = {name: empty.read(name).decode() for name in empty.namelist()}
        parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("<Override", f"{kind}<Override", 1)
        parts["strings.xml"] = f'<sst xmlns="{main}"><si><t>{text}</t></si></sst>'
        parts["xl/worksheets/sheet1.xml"] = f'<worksheet xmlns="{main}"><sheetData>{rows}</sheetData></worksheet>'
        for name, part in parts.items():
            book.writestr(name, part)
    sheet = open_sheet("a.xlsx", ReadingOptions(no_header=True))
    assert sheet.text_rows()[0] == [("a\r_x000D_\N{GRINNING FACE}",)] * 3
