data: sheets.xlsx
sheet: small
method: id3
