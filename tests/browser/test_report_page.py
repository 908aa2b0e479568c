import pytest
from selenium.webdriver.common.by import By

from plugins.plugin_utils._report.audit import build_report
from plugins.plugin_utils._report.page import render_page
from tests.lab.browser import shows, texts
from tests.lab.fleets import railed
from tests.lab.outcomes import audited
from tests.lab.processes import wait_for

HOSTILE = "</script><img src=x onerror=\"document.title='broken'\">"


@pytest.fixture(scope="module", params=[12, 5000])
def page(request, tmp_path_factory):
    """r1-3 has a dead link, and r1-10 a card with other firmware."""
    folder = tmp_path_factory.mktemp("page")
    usual, down, odd = (railed(name, "su1") for name in ("usual", "down", "odd"))
    down.cards[0].link_up, odd.cards[5].firmware = False, HOSTILE
    usual, down, odd = (audited(host.build(folder / host.name).facts()) for host in (usual, down, odd))
    records = {f"r1-{n}": {3: down, 10: odd}.get(n, usual) for n in range(1, request.param + 1)}
    (folder / "report.html").write_text("".join(render_page(build_report(records, []))))
    return (folder / "report.html").as_uri(), request.param


def test_the_map_the_findings_and_the_charts_lead_to_the_card(browser, page):
    address, size = page
    browser.set_window_size(1280, 1000)
    browser.get(address)
    assert (texts(browser, "h1"), texts(browser, "header a")) == (["2 hosts need work"], ["r1-3", "r1-10"])
    assert " UTC" in texts(browser, "header p")[0]
    assert texts(browser, ".host td:first-child")[:5] == ["r1-3", "r1-10", "r1-1", "r1-2", "r1-4"]
    assert texts(browser, "#map .row span:nth-child(2)")[0] == "✕✓✓✓✓✓✓✓"
    assert [text.split()[0] for text in texts(browser, "#map h3")] == ["su1-leaf0"]
    assert len(texts(browser, "#map .row")) == (12 if size == 12 else 2)

    browser.find_element(By.CSS_SELECTOR, "#map .faulty").click()
    shows(browser, "r1-3")
    (card,) = texts(browser, ".match")
    assert card.startswith("✕ slot 1 · 0000:11:00.0 · benic0p0 · serial SIM00000000")
    for link in (
        browser.find_elements(By.CSS_SELECTOR, ".finding p a")[1],
        browser.find_element(By.XPATH, "//a[@class='bar'][contains(., 'onerror')]"),
    ):
        link.click()
        shows(browser, "r1-10")
        (card,) = texts(browser, ".match")
        assert "slot 6" in card
        assert HOSTILE in card
    if size > 12:
        browser.find_element(By.CSS_SELECTOR, "#map summary").click()
        wait_for(lambda: len(texts(browser, "#map .row")) == size, "the sound hosts", 20)
    assert browser.title == "Fabric audit"
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_the_filter(browser, page):
    address, size = page
    browser.get("about:blank")
    browser.get(address)
    field = browser.find_element(By.ID, "filter")
    field.send_keys('"r1-1')
    place = browser.execute_script("return arguments[0].getBoundingClientRect().top", field)
    assert len(texts(browser, ".host")) > 3
    field.send_keys('"')
    shows(browser, "r1-1")
    assert browser.execute_script("return arguments[0].getBoundingClientRect().top", field) == place

    browser.get("about:blank")
    browser.back()
    shows(browser, "r1-1")
    field = browser.find_element(By.ID, "filter")
    assert (field.get_property("value"), texts(browser, "#shown")) == ('"r1-1"', [f"1 of {size} hosts"])
    for words in ('LINK-DOWN "slot 1"', "benic0p0 down", "sim00000000 link-down"):
        field.clear()
        field.send_keys(words)
        shows(browser, "r1-3")

    browser.get("about:blank")
    browser.get(address)
    for first in ("r1-1", f"r1-{size}"):
        browser.find_element(By.XPATH, "//button[text()='Host']").click()
        assert texts(browser, ".host td:first-child")[0] == first


def test_nothing_overflows_a_phone(browser, page, tmp_path):
    frame = tmp_path / "phone.html"  # Firefox makes no window this narrow.
    frame.write_text(f'<iframe src="{page[0]}#r1-10" width="390" height="800"></iframe>')
    browser.get(frame.as_uri())
    browser.switch_to.frame(0)
    assert browser.execute_script("const page = document.documentElement; return page.scrollWidth <= page.clientWidth")
    assert texts(browser, ".host td:last-child")[0] == "cards-disagree"
