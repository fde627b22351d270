"""Reading and driving a report that is open in Chromium."""

FILL_IN = """cells => {
  cells.forEach((cell, at) => (document.querySelector(`[data-column="${at}"]`).value = cell));
  document.getElementById("case").dispatchEvent(new Event("input"));
}"""


def text_of(page, selector="body"):
    return " ".join(" ".join(page.locator(selector).all_inner_texts()).split())


def rows_of(page, selector):
    """The text of each row of a table's body."""
    return [" ".join(row.split()) for row in page.locator(f"{selector} >> tbody tr").all_inner_texts()]
