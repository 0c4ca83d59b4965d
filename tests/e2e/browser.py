"""Drives a page of the viewer in headless Chromium.

Every step waits until the page has drawn the state in its URL, and fails on any console message or
on a request for anything but the page itself.
"""

import json
from urllib.parse import parse_qsl, urldefrag

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

LAPTOP = (1366, 768)

_HANG_SECONDS = 120
_IS_DRAWN = "return document.querySelector('main')?.dataset.drawn === location.hash"
_READ_ROWS = """
    return [...document.querySelectorAll(`table[data-name="${arguments[0]}"] tr`)]
        .filter(row => row.querySelector("[data-value]"))
        .map(row => ({
            kind: ["total", "remainder"].find(kind => row.classList.contains(kind)) ?? "row",
            selected: row.classList.contains("selected"),
            text: row.textContent,
            places: [...row.querySelectorAll("a.place")].map(link => link.title),
            ...Object.fromEntries([...row.querySelectorAll("[data-key][data-value]")]
                .map(cell => [cell.dataset.key, Number(cell.dataset.value)])),
        }));
"""


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = "/usr/bin/chromium"
        # The sandbox does not start as root or in most containers.
        for flag in ("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage"):
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        self.url = None
        self.resize(*LAPTOP)

    def quit(self):
        self.driver.quit()

    def resize(self, width, height):
        self.driver.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride",
            {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False},
        )

    def prefer(self, scheme):
        """Sets the desktop's colour scheme: light or dark."""
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def open(self, path, fragment=""):
        """Loads a page afresh, as a link from elsewhere would."""
        self.driver.get("about:blank")
        self.driver.get_log("performance")
        self.url = path.as_uri()
        self.driver.get(f"{self.url}#{fragment}" if fragment else self.url)
        self.settle()

    def settle(self):
        def is_drawn(driver):
            drawn = driver.execute_script(_IS_DRAWN)
            assert driver.get_log("browser") == []
            return drawn

        WebDriverWait(self.driver, _HANG_SECONDS, poll_frequency=0.02).until(is_drawn)
        for entry in self.driver.get_log("performance"):
            event = json.loads(entry["message"])["message"]
            if event["method"] == "Network.requestWillBeSent":
                assert urldefrag(event["params"]["request"]["url"]).url == self.url

    @property
    def state(self):
        """The keys and values of the URL's fragment."""
        return dict(parse_qsl(urldefrag(self.driver.current_url).fragment))

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector, text=""):
        """The first element that matches and holds the text."""
        found = self.run(
            "return [...document.querySelectorAll(arguments[0])]"
            ".find(each => each.textContent.includes(arguments[1]))",
            selector,
            text,
        )
        assert found, f"no {selector} holds {text!r}"
        return found

    def text(self, selector):
        return self.one(selector).get_attribute("textContent")

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def rows(self, name):
        """A table's rows: their amounts by key, with `kind`, `selected`, `text` and `places`."""
        return self.run(_READ_ROWS, name)

    def actions(self):
        return ActionChains(self.driver, duration=0)

    def click(self, selector, text=""):
        element = self.one(selector, text)
        if element.tag_name == "button":  # It may lie under a table's fixed heading or total.
            self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()
        self.settle()

    def press(self, *keys):
        self.actions().send_keys(*keys).perform()
        self.settle()

    def back(self):
        self.driver.back()
        self.settle()
