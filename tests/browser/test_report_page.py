import pytest
from selenium.webdriver.common.by import By

from plugins.plugin_utils._report.audit import build_report
from plugins.plugin_utils._report.page import render_page
from tests.lab.browser import open_browser
from tests.lab.hosts import Host, cards
from tests.lab.outcomes import audited

HOSTILE = "<img src=x onerror=\"document.title='broken'\">"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with open_browser(tmp_path_factory.mktemp("browser")) as driver:
        yield driver


@pytest.mark.parametrize("size", [5, 5000])
def test_the_table_filters_and_sorts_and_text_stays_text(browser, tmp_path, size):
    usual, odd = (
        host.build(tmp_path / host.name).facts()
        for host in (Host("usual", cards(8)), Host("odd", cards(10, firmware=HOSTILE, link_up=False)))
    )
    records = {f"node{n}": audited(odd if n == 3 else usual) for n in range(size)}
    page = tmp_path / "report.html"
    page.write_text(render_page(build_report(records, [])))
    browser.get(page.as_uri())

    def first_row():
        return [cell.text for cell in browser.find_elements(By.CSS_SELECTOR, "#hosts tbody tr:first-child td")]

    assert browser.find_element(By.TAG_NAME, "h1").text == "10 findings"
    cards_header = browser.find_element(By.XPATH, "//button[text()='Cards']")
    cards_header.click()
    assert first_row()[2] == "8"
    cards_header.click()
    assert first_row()[:3] == ["node3", "", "10"]

    field = browser.find_element(By.ID, "filter")
    field.send_keys("LINK-DOWN 400g")
    assert browser.find_element(By.ID, "shown").text == f"1 of {size} hosts"
    assert len(browser.find_elements(By.CSS_SELECTOR, "#hosts tbody tr")) == 1
    assert first_row()[4] == HOSTILE
    assert browser.title == "AI NIC audit"
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
