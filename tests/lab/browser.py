"""A headless Firefox that can reach nothing but files."""

import contextlib

from selenium import webdriver

from .processes import CHECKOUT, wait_for

BROWSER = CHECKOUT / ".lab/browser"


def open_browser(home):
    options = webdriver.FirefoxOptions()
    options.binary_location = str(BROWSER / "bin/FirefoxApp/firefox")
    options.add_argument("-headless")
    # What Firefox asks of the network by itself goes to a closed port.
    options.set_preference("network.proxy.type", 1)
    options.set_preference("network.proxy.failover_direct", False)
    options.set_preference("network.proxy.allow_bypass", False)
    options.set_preference("network.dns.disabled", True)
    for scheme in ("http", "ssl"):
        options.set_preference(f"network.proxy.{scheme}", "127.0.0.1")
        options.set_preference(f"network.proxy.{scheme}_port", 1)
    env = {"HOME": str(home), "LD_LIBRARY_PATH": str(BROWSER / "lib"), "FONTCONFIG_PATH": str(BROWSER / "etc/fonts")}
    driver = webdriver.Firefox(options, webdriver.FirefoxService(str(BROWSER / "bin/geckodriver"), env=env))
    driver.set_window_size(1280, 1000)
    return driver


def texts(browser, selector):
    return browser.execute_script("return [...document.querySelectorAll(arguments[0])].map(e => e.innerText)", selector)


def shows(browser, *hosts):
    """Wait until the table lists just these."""
    with contextlib.suppress(TimeoutError):
        wait_for(lambda: texts(browser, ".host td:first-child") == list(hosts), hosts, 10)
    assert texts(browser, ".host td:first-child") == list(hosts)
