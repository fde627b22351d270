"""The report on a laptop, on a phone and on paper, in Chromium and in Firefox."""

import base64
import io
import re
import shutil
import unicodedata
from random import Random

import pytest

from tests.support.running import skip_or_fail
from treec.cli.main import run

LONG = "the_applicants_total_monthly_repayments_on_all_other_loans_in_pounds"
# In inches.
PAPERS = {"A4": (8.27, 11.69), "Letter": (8.5, 11)}

# Text that is too small to read, lies outside the page, or is a number on two lines. A matrix may scroll in its box.
FAULTS = """(() => {
  document.querySelectorAll("details").forEach(details => (details.open = true));
  const root = document.documentElement, faults = root.scrollWidth > root.clientWidth ? ["scrolls sideways"] : [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = document.createRange();
  for (let text; (text = texts.nextNode()); ) {
    range.selectNode(text);
    const parent = text.parentElement, lines = [...range.getClientRects()].filter(line => line.width);
    if (!text.data.trim() || !lines.length) continue;
    const limits = (parent.closest("svg") ?? root).getBoundingClientRect();
    const scale = parent.closest("svg")?.getScreenCTM().a ?? 1;
    const isOutside = line => line.left < limits.left || line.right > limits.right + 1;
    if (scale * parseFloat(getComputedStyle(parent).fontSize) < 10.5) faults.push(`small: ${text.data}`);
    if (!parent.closest(".wide") && lines.some(isOutside)) faults.push(`outside: ${text.data}`);
    if (/^[-0-9.,%]+$/.test(text.data) && lines.at(-1).top > lines[0].top) faults.push(`broken: ${text.data}`);
  }
  return faults;
})()"""


class Chromium:
    has_page_numbers = True

    def __init__(self, browser):
        self.page = browser.new_page()
        self.evaluate = self.page.evaluate

    def open(self, path, width=1280):
        self.page.set_viewport_size({"width": width, "height": 800})
        self.page.goto(path.as_uri())

    def pdf(self, width, height):
        return self.page.pdf(width=f"{width}in", height=f"{height}in")


class Firefox:
    """Playwright drives only its own build of Firefox, so this goes through Selenium."""

    # They are in its own footer, which it leaves out for a driver.
    has_page_numbers = False

    def __init__(self, driver):
        self.driver = driver

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def open(self, path, width=None):
        """Its window cannot be as narrow as a phone, so a width is that of a frame."""
        host = path.with_name("frame.html")
        host.write_text(f'<iframe src="{path.name}" width="{width}" height="800"></iframe>')
        self.driver.get((host if width else path).as_uri())
        if width:
            self.driver.switch_to.frame(0)

    def pdf(self, width, height):
        from selenium.webdriver.common.print_page_options import PrintOptions

        options = PrintOptions()
        options.page_width, options.page_height = 2.54 * width, 2.54 * height
        return base64.b64decode(self.driver.print_page(options))


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    if request.param == "chromium":
        yield Chromium(request.getfixturevalue("chromium"))
        return
    binary, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (binary and driver):
        skip_or_fail("no Firefox and geckodriver on the PATH")
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = binary
    with webdriver.Firefox(options=options, service=webdriver.FirefoxService(driver)) as session:
        yield Firefox(session)


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """A page of each kind, on data with long names and many outcomes."""
    random, lines = Random(0), [f"{LONG},age,month,amount,{LONG}_grade,result"]
    for at in range(160):
        debt, age = random.randrange(100_000_000), random.randrange(18, 80)
        result = "bad" if debt + random.randrange(40_000_000) > 80_000_000 else "good"
        lines.append(f"{debt},{age},2024-{1 + at % 4:02}-01,{debt * age},{LONG}_{debt // 12_500_000},{result}")
    policy = (
        f"rule {LONG}: if {LONG} > 61234567.155 and age <= 155 then {LONG}_7 "
        f"if {LONG} > 71234567 then {LONG}_6 if age between 20 and 30 then {LONG}_1 "
        + "".join(f"if age is {at} then {LONG}_2 " for at in range(21, 26))
    )
    commands = {
        "check": f"check a.rules --data a.csv --target {LONG}_grade",
        "months": "check a.rules --data a.csv --event bad --by month --baseline-where age<40",
        "groups": f"check a.rules --data a.csv --target amount --by {LONG}_grade",
        "diff": "diff a.rules b.rules --data a.csv --event bad",
        "tree": f"build a.csv --target result --method id3 --only {LONG} --only age --holdout month>2024-03-01",
        "refit": f"build a.csv --refit c.rules --target result --only {LONG} --holdout month>2024-03-01",
        "score": f"build a.csv --target amount --only {LONG} --only age --bands 3 --max-rules 4",
    }
    folder = tmp_path_factory.mktemp("reports")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        (folder / "a.csv").write_text("\n".join(lines))
        (folder / "a.rules").write_text(policy)
        (folder / "b.rules").write_text(policy.replace("61234567", "51234567"))
        (folder / "c.rules").write_text(f"rule {LONG}: if {LONG} > 30000000 then bad otherwise good")
        for name, command in commands.items():
            assert run([*command.split(), "-o", f"{name}.html"]) < 2
    return {name: folder / f"{name}.html" for name in commands}


@pytest.mark.parametrize("width", [390, 820, 1280])
def test_all_text_is_in_view_and_can_be_read(browser, pages, width):
    for name, path in pages.items():
        browser.open(path, width)
        assert browser.evaluate(FAULTS) == [], name
        assert not re.findall(r".*[a-z)]\.[A-Z].*|.*None.*", browser.evaluate("document.body.innerText")), name


def test_an_example_is_tried_and_its_verdict_is_in_view(browser, pages):
    browser.open(pages["diff"], 390)
    browser.evaluate("document.querySelector('#changes button').click()")
    assert re.fullmatch(r"Was: .*\nNow: .*\nThe answer changes.", browser.evaluate("verdict.innerText"))
    assert 0 < browser.evaluate("verdict.getBoundingClientRect().bottom") <= 801


@pytest.mark.parametrize(("paper", "name"), [("A4", "check"), ("A4", "tree"), ("Letter", "months"), ("Letter", "diff")])
def test_every_sheet_has_the_fingerprint_and_nothing_is_cut(browser, pages, paper, name):
    from pypdf import PdfReader

    def squeezed(text):
        return "".join(unicodedata.normalize("NFKC", text).split())

    browser.open(pages[name])
    fingerprint = browser.evaluate("document.querySelector('#sign-off code').textContent")
    wanted = browser.evaluate(
        "[...document.querySelectorAll('.when, figure .value, td.measure, .finding, h2')].map(each => "
        "each.textContent.replace('Try it', ''))"
    )
    sheets = [squeezed(sheet.extract_text()) for sheet in PdfReader(io.BytesIO(browser.pdf(*PAPERS[paper]))).pages]
    for number, sheet in enumerate(sheets, 1):
        assert f"Fingerprint{fingerprint}" in sheet
        assert f"Page{number}of{len(sheets)}" in sheet or not browser.has_page_numbers
    printed = re.sub("[“”]", "", "".join(sheets))
    assert len(sheets) > 1 and [text for text in wanted if squeezed(text) not in printed] == []
    assert "Tryit" not in printed and "Signature" in sheets[-1]
