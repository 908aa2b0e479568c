import re

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from plugins.module_utils._publish.sync import unplanned_result
from plugins.plugin_utils._report.audit import build_report
from plugins.plugin_utils._report.baseline import read_baseline
from plugins.plugin_utils._report.files import render_json
from plugins.plugin_utils._report.fleet import build_status
from plugins.plugin_utils._report.page import render_page
from tests.lab.browser import shows, texts
from tests.lab.diary import Diary
from tests.lab.expected import requirement
from tests.lab.fleets import railed
from tests.lab.hosts import Card
from tests.lab.outcomes import audited
from tests.lab.processes import wait_for

CLASSES = {"training": [requirement("fabric.health", "In", "ok")]}
SIZE = 230
NVIDIA = ["gpu20", "gpu21"]


def server(number):
    host = railed(f"gpu{number}", "a", gpu_id="10de:2330" if f"gpu{number}" in NVIDIA else "1002:74a1")
    for index, card in enumerate(host.cards):
        card.serial = f"SN{number}X{index}"
        card.switch = "" if number == 5 else card.switch
    return host


def break_some(hosts):
    hosts[3].cards[2].link_up = False
    hosts[5].cards[0].link_up = False
    hosts[7].cards[1] = Card(listed=False, crashed=True, vpd=False)
    hosts[9].cards.pop()
    hosts[13].cards[4].serial = "SPARE"


def cluster_outcome(error=None, digests=()):
    return {"name": "lab", "line": "", "error": error, "unclaimed_nodes": [], "digests": list(digests)}


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    numbers = (1, 3, 5, 7, 9, 13, 20, 21)
    hosts = {number: server(number).build(folder / str(number)) for number in numbers}
    diaries = {number: Diary(folder) for number in numbers}

    def audit_all():
        facts = {number: host.build().facts() for number, host in hosts.items()}
        outcomes = {}
        for number, diary in diaries.items():
            diary.run(facts[number], classes=CLASSES)
        for number in range(1, SIZE + 1):
            like = number if number in hosts else 1
            rack = {"rack": f"r{number // 10}"}
            outcome = audited(facts[like], CLASSES, diaries[like].state.history, node_labels=rack)
            result = unplanned_result(f"gpu{number}", None)
            outcomes[f"gpu{number}"] = {**outcome, "result": result, "cluster": "lab"}
        return outcomes

    sound = build_report(audit_all(), [])
    (folder / "baseline.json").write_text("".join(render_json(sound)))
    break_some(hosts)
    outcomes = audit_all()
    outcomes["gpu30"]["result"]["other_labels"] = {"topology.kubernetes.io/zone": "north"}
    outcomes["gpu31"]["result"]["changes"] = {"fabric.nicfleet/count": {"before": "9", "after": "8"}}
    digests = [
        {"name": f"gpu{number}", "labels": state.labels, "managed": list(state.labels), "history": state.history}
        | {"suspect": "", "statuses": state.statuses, "has_working_agent": False}
        for number, state in ((number, diary.state) for number, diary in diaries.items())
    ]
    reports = {
        "sound": sound,
        "broken": build_report(outcomes, [], read_baseline(str(folder / "baseline.json"), "")),
        "unreadable": build_report({"gpu1": outcomes["gpu1"]}, [cluster_outcome("Access is denied")]),
        "status": build_status([cluster_outcome(digests=digests)], diaries[1].now),
    }
    for name, report in reports.items():
        (folder / f"{name}.html").write_text("".join(render_page(report)))
    return {name: (folder / f"{name}.html").as_uri() for name in reports}


@pytest.fixture
def visit(browser, pages):
    def open_page(name="broken", typed=None):
        browser.set_window_size(1280, 1000)
        browser.get("about:blank")
        browser.get(pages[name])
        if typed:
            paste = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))"
            browser.execute_script(paste, browser.find_element(By.ID, "filter"), typed)

    return open_page


DEAD_LINK = "slot 3, 0000:31:00.0, benic2p0, serial SN3X2: last seen on a-leaf2 port swp-gpu3"


@pytest.mark.parametrize(
    ("typed", "hosts"),
    [
        ("rack=r2", range(20, 30)),
        ("zone=north", [30]),
        ("topology.kubernetes.io/zone=north", [30]),
        ("h100", [20, 21]),
        ("rack=r2 mi300x", range(22, 30)),
        ("SN9X7", [9]),
        ("sn13x4", [13]),
        ("gpu3, gpu9", [3, 9]),
        ("gpu1,gpu13", [1, 13]),
        ("gpu3 gpu9", [3, 9]),
        ("SN3X0, SN20X1", [3, 20]),
        (DEAD_LINK, [3]),
        (f"gpu3 {DEAD_LINK}", [3]),
        (f"FINDING link-down on gpu3: {DEAD_LINK}", [3]),
        (f"link-down since 2027-01-08T02:14:07Z: {DEAD_LINK}", [3]),
        ("7 of 8 cards. Gone: slot 8", [9]),
        ("the Node says 9, the host has 8", [31]),
        ("gpu3, nothing here", []),
    ],
)
def test_the_filter_finds_just_these(browser, visit, typed, hosts):
    visit(typed=typed)
    shows(browser, *(f"gpu{number}" for number in hosts))


def test_link_down_marks_only_the_dead_cards_with_their_serial_and_last_switch_port(browser, visit):
    visit(typed="link down")
    shows(browser, "gpu3", "gpu5")
    heard, never_heard = texts(browser, ".match")
    assert re.search("serial SN3X2 .* last seen on a-leaf2 port swp-gpu3", heard)
    assert re.search("serial SN5X0 .* last switch port unknown", never_heard)
    visit(typed="card-unresponsive")
    (silent,) = texts(browser, ".match")
    assert re.search("serial SN7X1 .* last seen on a-leaf1 port swp-gpu7", silent)


def test_a_hosts_detail(browser, visit):
    visit(typed="gpu9 rack=r0")
    (detail,) = texts(browser, "td.cards")
    assert texts(browser, ".match") == []
    assert re.search(r"Not in\s+training: fabric.health is too-few-cards, and it needs ok", detail)
    assert re.search(r"Since the baseline\s+card-gone: slot 8, 0000:81:00.0: serial SN9X7 is gone", detail)
    assert re.search(r"Faults of the last 30 days\s+too-few-cards from 20\S+ to now: .*SN9X7", detail)
    assert re.search(r"Inventory labels\s+rack=r0", detail)


def test_the_map_shows_a_card_that_is_gone_or_replaced(browser, visit):
    visit()
    rows = dict(zip(texts(browser, "#map .row > a"), texts(browser, "#map .row > span:nth-child(2)")))
    assert (rows["gpu9"], rows["gpu13"]) == ("✓✓✓✓✓✓✓∅", "✓✓✓✓↻✓✓✓")
    browser.find_element(By.CSS_SELECTOR, "#map .gone").click()
    shows(browser, "gpu9")
    assert "serial SN9X7" in texts(browser, ".match")[0]


@pytest.mark.parametrize("width", [320, 390, 768, 1024])
def test_no_name_breaks_and_a_link_brings_its_card_into_view(browser, pages, tmp_path, width):
    frame = tmp_path / "frame.html"  # Firefox makes no narrow window.
    frame.write_text(f'<iframe src="{pages["broken"]}" width="{width}" height="500"></iframe>')
    browser.get(frame.as_uri())
    browser.switch_to.frame(0)
    most_lines = """return Math.max(...[...document.querySelectorAll(".name")].map((name) => {
        const range = document.createRange();
        range.selectNodeContents(name);
        return range.getClientRects().length + (name.scrollWidth > name.clientWidth);
    }))"""
    assert browser.execute_script(most_lines) == 1
    browser.execute_script("document.querySelector('#map .gone').click()")
    shows(browser, "gpu9")
    top, bottom = browser.execute_script(
        "const box = document.querySelector('.match').getBoundingClientRect(); return [box.top, box.bottom]"
    )
    assert 0 <= top < bottom <= 501
    assert browser.execute_script("const page = document.documentElement; return page.scrollWidth <= page.clientWidth")


def test_the_keyboard(browser, visit):
    visit()
    browser.find_element(By.TAG_NAME, "body").send_keys(Keys.TAB)
    browser.switch_to.active_element.send_keys(Keys.ENTER)
    browser.switch_to.active_element.send_keys("h100")
    shows(browser, *NVIDIA)
    browser.find_element(By.CSS_SELECTOR, "#map .faulty").send_keys(Keys.ENTER)
    shows(browser, "gpu3")
    assert "SN3X2" in browser.switch_to.active_element.text
    browser.switch_to.active_element.send_keys("/")
    assert browser.switch_to.active_element.get_attribute("id") == "filter"


def test_a_firmware_bar_lists_hosts_with_their_counts_200_at_a_time(browser, visit):
    visit()
    browser.find_element(By.XPATH, "//a[@class='bar'][contains(., '1.117.5-a-56')]").click()
    wait_for(lambda: texts(browser, ".host td:nth-child(3)")[:3] == ["8 of 8", "8 of 8", "7 of 8"], "the counts", 10)
    assert (len(texts(browser, "tbody tr")), texts(browser, "#shown")) == (200, [f"{SIZE} of {SIZE} hosts"])
    browser.find_element(By.ID, "more").click()
    assert len(texts(browser, "tbody tr")) == SIZE


def test_a_sound_fleet_and_more_names_as_links_in_natural_order(browser, visit):
    visit("sound")
    assert (texts(browser, "h1.good"), texts(browser, "#findings details")) == (["No findings"], [])
    browser.find_element(By.CSS_SELECTOR, "#classes summary .closed").click()
    wait_for(lambda: texts(browser, "#classes a") == [f"gpu{number}" for number in range(1, SIZE + 1)], "links", 10)
    browser.find_elements(By.CSS_SELECTOR, "#classes a")[99].click()
    shows(browser, "gpu100")


def test_an_unreadable_cluster(browser, visit):
    visit("unreadable")
    assert texts(browser, "h1.bad") == ["A cluster could not be read"]
    assert texts(browser, ".finding p") == ["lab: Access is denied"]


def test_the_fleets_status(browser, visit):
    visit("status", "link down")
    assert (browser.title, texts(browser, "h1")) == ("Fleet status", ["4 hosts need work"])
    assert texts(browser, "#past a") == ["gpu3", "gpu5", "gpu7", "gpu9"]
    shows(browser, "gpu3", "gpu5")
    assert "a-leaf2 port swp-gpu3" in texts(browser, ".match")[0]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_placeholder_can_be_read(browser, pages, tmp_path, scheme):
    frame = tmp_path / "frame.html"  # A frame's page takes its colour scheme from the frame.
    frame.write_text(f'<iframe src="{pages["unreadable"]}" style="color-scheme: {scheme}"></iframe>')
    browser.get(frame.as_uri())
    browser.switch_to.frame(0)
    text, background, opacity = browser.execute_script("""
        const field = document.getElementById("filter"), hint = getComputedStyle(field, "::placeholder");
        return [hint.color, getComputedStyle(field).backgroundColor, hint.opacity]""")
    assert (luminance(text) > luminance(background), opacity) == (scheme == "dark", "1")
    darker, lighter = sorted(map(luminance, (text, background)))
    assert (lighter + 0.05) / (darker + 0.05) >= 4.5


def luminance(colour):
    """As WCAG defines it, but for its correction near black."""
    parts = [((int(part) / 255 + 0.055) / 1.055) ** 2.4 for part in re.findall(r"\d+", colour)]
    return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2]
