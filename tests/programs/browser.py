"""Drives the inspector in a headless browser, which can reach nothing but this machine.

A test program takes "chromium" or "firefox", and then the arguments of unittest.
"""
import os
import shutil
import sys
import unittest
from pathlib import Path

from common import SKIPPED, InFolder, listening, rows, tabula

try:
    from selenium import webdriver
    from selenium.common.exceptions import StaleElementReferenceException, TimeoutException
    from selenium.webdriver import ActionChains, Keys
    from selenium.webdriver.chrome.service import Service as ChromeService
    from selenium.webdriver.common.by import By
    from selenium.webdriver.firefox.service import Service as FirefoxService
    from selenium.webdriver.support.wait import WebDriverWait
except ImportError:
    print("skipped: Selenium is missing")
    sys.exit(SKIPPED)

MARKUP = "<img src=x onerror=window.ran=1><b>\"&amp;</b></script>"
NAME = '"<i>""note""</i>"'
LARGEST = "18446744073709551615"
IN_FIREFOX = sys.argv[1:2] == ["firefox"]
FETCHED_DRIVERS = Path(__file__).resolve().parents[2] / "build/geckodriver/bin"
PROGRAM = shutil.which("firefox-esr") or shutil.which("firefox") if IN_FIREFOX else shutil.which("chromium")
DRIVER = shutil.which("geckodriver" if IN_FIREFOX else "chromedriver", path=f"{FETCHED_DRIVERS}{os.pathsep}{os.environ['PATH']}")


def start_chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = PROGRAM
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-sync",
                 "disable-component-update", "disable-dev-shm-usage", "no-proxy-server", "window-size=1400,900",
                 "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
        options.add_argument("--" + flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(service=ChromeService(DRIVER), options=options)


def start_firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = PROGRAM
    for flag in "-headless", "--width=1400", "--height=900":
        options.add_argument(flag)
    for name, value in {"network.dns.disabled": True, "network.proxy.type": 0, "network.trr.mode": 5}.items():
        options.set_preference(name, value)
    return webdriver.Firefox(service=FirefoxService(DRIVER, log_path=os.devnull), options=options)


class Page(InFolder):
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(start_firefox() if IN_FIREFOX else start_chromium())

    def tearDown(self):
        self.assertFalse(self.script("return window.ran || document.querySelector('img, b, i')"))
        if not IN_FIREFOX:
            self.assertEqual([entry for entry in self.browser.get_log("browser") if entry["source"] != "network"], [])
        self.browser.get("about:blank")

    def visit(self, program, *args, place=""):
        self.game, self.url = self.enterContext(listening(program, *args))
        self.browser.get(self.url + place)
        self.find("#list a")

    def play(self, entities=500):
        """A live game, with a table whose name and text are markup."""
        self.visit("TABULA_DEMO", "sprites", "--entities", entities)
        self.sql(f"""CREATE TABLE {NAME} (entity, text TEXT, big UINT64, about ENTITY REFERENCES ENTITY);
                     INSERT INTO {NAME} VALUES (2, '{MARKUP}', {LARGEST}, 3)""")
        self.wait_for("#list", "note")

    def inspect(self, script, place="", writable=True):
        """A file that holds what the script makes."""
        source = self.folder / "world.sql"
        source.write_text(script)
        self.visit("TABULA", "inspect", source, *(["--save", self.folder / "saved.db"] if writable else []), place=place)

    def sql(self, text):
        return rows(tabula("attach", self.url, "-c", text, "--format", "jsonl"))

    def script(self, text, *arguments):
        return self.browser.execute_script(text, *arguments)

    def find(self, selector):
        return self.until(lambda: self.browser.find_element(By.CSS_SELECTOR, selector))

    def text(self, selector):
        return self.script("return document.querySelector(arguments[0])?.textContent ?? ''", selector)

    def value(self, selector):
        return self.find(selector).get_property("value")

    def until(self, condition):
        try:
            return WebDriverWait(self.browser, 60, 0.05, [StaleElementReferenceException]).until(lambda _: condition())
        except TimeoutException:
            self.fail("the page stayed at: " + " ".join(self.script("return document.body.innerText").split())[:1500])

    def wait_for(self, selector, words):
        self.until(lambda: words in self.text(selector))

    def wait_for_rows(self, sql, expected):
        self.until(lambda: self.sql(sql) == expected)

    def click(self, selector):
        self.until(lambda: self.find(selector).is_displayed() and self.find(selector).click() is None)

    def follow(self, words):
        self.until(lambda: self.browser.find_element(By.PARTIAL_LINK_TEXT, words).click() is None)

    def retype(self, selector, *keys):
        self.find(selector).send_keys(Keys.CONTROL, "a")
        self.find(selector).send_keys(*keys)

    def press(self, *keys):
        self.browser.switch_to.active_element.send_keys(*keys)

    def run_sql(self, text, button="#run"):
        # Setting the same text again would keep the last selection.
        self.script("arguments[0].value = ''; arguments[0].value = arguments[1]", self.find("#sql"), text)
        self.click(button)

    def edit(self, row, column):
        """Rows and columns count from 1, and the first column is the key."""
        cell = f"tbody tr:nth-child({row}) td:nth-child({column})"
        ActionChains(self.browser).double_click(self.find(cell)).perform()
        return self.find(cell + " .field")


def main():
    if not PROGRAM or not DRIVER:
        print("skipped: the browser or its driver is missing")
        sys.exit(SKIPPED)
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
