"""Drives `index.html` in a real browser."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER = shutil.which("chromedriver")
OFFLINE = ["disable-quic", "no-first-run", "disable-background-networking", "disable-component-update", "disable-sync"]


def start_browser(profile):
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    for flag in ["headless", "disable-gpu", *OFFLINE, f"user-data-dir={profile}", "window-size=1300,1000"]:
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        # Chromium refuses to start as root otherwise.
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(options, webdriver.ChromeService(DRIVER))


class Page:
    """The page as its reader meets it. Whatever leads to another screen waits until that screen is there."""

    def __init__(self, browser):
        self.browser = browser

    def open(self, path, address=""):
        self.browser.get("about:blank")
        self.browser.get(path.as_uri() + address)
        self.wait_until("document.querySelector('#screen[data-shows]')")

    def open_report(self, sweep, address=""):
        sweep.report()
        self.open(sweep.sandbox.report_dir / "index.html", address)

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def wait_until(self, condition):
        WebDriverWait(self.browser, 60, 0.02).until(lambda _: self.run(f"return Boolean({condition})"))

    def after(self, action):
        self.run("document.querySelector('#screen h2').classList.add('left-behind')")
        action()
        self.wait_until("document.querySelector('#screen[data-shows]') && !document.querySelector('.left-behind')")

    def go(self, address):
        self.after(lambda: self.run("location.hash = arguments[0]", address))

    def follow(self, text, within="body"):
        self.after(self.one(within).find_element(By.LINK_TEXT, text).click)

    def reload(self):
        self.after(self.browser.refresh)

    def back(self):
        self.after(self.browser.back)

    def resize(self, width, height=800):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def settle(self):
        """Waits for the browser to have laid out and drawn what has changed."""
        frames = "requestAnimationFrame(() => requestAnimationFrame(() => requestAnimationFrame(arguments[0])))"
        self.browser.execute_async_script(frames)

    @property
    def address(self):
        return self.run("return location.hash")

    @property
    def title(self):
        return self.texts("#screen h2")[0]

    def find(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def box(self, selector):
        return self.run("return document.querySelector(arguments[0]).getBoundingClientRect()", selector)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)", selector)

    def rows(self, table=""):
        cells = "(row) => [...row.cells].map((cell) => cell.textContent)"
        script = f"return [...document.querySelectorAll(arguments[0])].map({cells})"
        return self.run(script, f"[data-table='{table}'] tbody tr")

    def column(self, title, table=""):
        place = self.texts(f"[data-table='{table}'] th").index(title)
        return [row[place] for row in self.rows(table)]

    def count(self, table=""):
        return self.texts(f"[data-table='{table}'] .pager span")[0]

    def press(self, text):
        self.browser.find_element(By.XPATH, f"//button[normalize-space()='{text}']").click()

    def choose(self, menu, value):
        Select(self.one(f"select[name='{menu}']")).select_by_value(value)

    def tick_columns(self, *names):
        self.one(".columns summary").click()
        for name in names:
            self.one(f"input[name=column][value={name}]").click()

    def search(self, words):
        self.one("input[type=search]").send_keys(words)

    def facts(self):
        return dict(zip(self.texts("dt"), self.texts("dd"), strict=True))
