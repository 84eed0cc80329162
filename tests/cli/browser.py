"""A headless Chromium with one page open, for the tests and the benchmark of the HTML reports."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement

FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--disable-smooth-scrolling",
         "--host-resolver-rules=MAP * ~NOTFOUND")

# Until every part of the view has been unpacked, laid out and painted.
SETTLED = """
  const frame = () => new Promise(requestAnimationFrame);
  do await frame(); while (document.querySelector("[aria-busy]"));
  await frame();
"""

LEGIBLE = """
  const isLegible = (node, at) => {
    const range = new Range();
    range.setStart(node, at);
    range.setEnd(node, at + 1);
    const box = range.getBoundingClientRect();
    for (let outer = node.parentElement; outer; outer = outer.parentElement) {
      const edges = outer.getBoundingClientRect();
      const within = box.left >= edges.left - 1 && box.right <= edges.right + 1 &&
                     box.top >= edges.top - 1 && box.bottom <= edges.bottom + 1;
      if (!within && getComputedStyle(outer).overflowX !== "visible") return false;
    }
    return box.width > 0 && box.right <= innerWidth;
  };
  return [...document.querySelectorAll(arguments[0])].map((element) => {
    const nodes = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    let text = "";
    for (let node; (node = nodes.nextNode()); ) {
      text += node.data.split("").filter((_, at) => isLegible(node, at)).join("");
    }
    return text;
  });
"""


def find_program(*names: str) -> str:
    for name in names:
        if path := shutil.which(name):
            return path
    raise RuntimeError(f"{names[0]} is not on PATH; `make test` installs it")


class Browser:
    USUAL_SIZE = (1400, 900)

    def __init__(self, width: int = USUAL_SIZE[0], height: int = USUAL_SIZE[1], scale: float = 1) -> None:
        options: Any = webdriver.ChromeOptions()
        options.binary_location = find_program("chromium", "chromium-browser", "google-chrome")
        for flag in FLAGS + (("--no-sandbox",) if os.geteuid() == 0 else ()):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver: Any = webdriver.Chrome(service=Service(find_program("chromedriver")), options=options)
        self.driver.set_script_timeout(120)
        self.resize(width, height, scale)

    def close(self) -> None:
        self.driver.quit()

    def resize(self, width: int, height: int, scale: float = 1) -> None:
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False})

    def prefer(self, scheme: str) -> None:
        """Whether the system is "light" or "dark"."""
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def open(self, page: Path | str, fragment: str = "") -> None:
        """Loads a file or an address afresh, as pasting it into a new tab would."""
        self.driver.get("about:blank")
        self.driver.get((page.resolve().as_uri() if isinstance(page, Path) else page) + fragment)
        self.settle()

    def script(self, body: str, *arguments: Any) -> Any:
        """Runs the body of an async function."""
        return self.driver.execute_script(f"return (async () => {{ {body} }})()", *arguments)

    def settle(self) -> None:
        self.script(SETTLED)

    def address(self) -> str:
        """What the address bar shows once the page has caught up with the last key."""
        return str(self.script("await new Promise((done) => setTimeout(done, 200)); return location.href"))

    def texts(self, selector: str) -> list[str]:
        return list(self.script("return [...document.querySelectorAll(arguments[0])]"
                                ".filter((each) => each.checkVisibility()).map((each) => each.textContent)", selector))

    def rows(self, selector: str) -> list[list[str]]:
        """The texts of the children of each match."""
        return list(self.script("return [...document.querySelectorAll(arguments[0])]"
                                ".map((row) => [...row.children].map((cell) => cell.textContent))", selector))

    def find(self, selector: str, text: str = "") -> WebElement:
        """The first match whose text contains `text`."""
        for element, content in zip(self.driver.find_elements(By.CSS_SELECTOR, selector), self.script(
                "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)", selector)):
            if text in content:
                assert isinstance(element, WebElement)
                return element
        raise LookupError(f"no {selector} with {text!r} among {self.texts(selector)}")

    def click(self, selector: str, text: str = "") -> None:
        self.find(selector, text).click()
        self.settle()

    def choose(self, menu: str, text: str) -> None:
        """Picks an option of a menu, which keeps the focus as it does after a user's choice."""
        self.script("""const menu = document.querySelector(arguments[0]);
                       menu.focus();
                       menu.selectedIndex = [...menu.options].findIndex((each) => each.text.includes(arguments[1]));
                       menu.dispatchEvent(new Event("change"));""", menu, text)
        self.settle()

    def has_focus(self, selector: str) -> bool:
        return bool(self.script("return document.activeElement.matches(arguments[0])", selector))

    def legible(self, selector: str) -> list[str]:
        """The characters of each match that no edge of an element or of the page cuts off."""
        return list(self.script(LEGIBLE, selector))

    def press(self, *keys: str) -> None:
        actions: Any = webdriver.ActionChains
        for key in keys:
            actions(self.driver).send_keys(key).perform()
            self.settle()

    def mouse(self, kind: str, x: float, y: float, held: bool = False) -> None:
        """A "mouseMoved", "mousePressed" or "mouseReleased" at a place in the window."""
        button = "left" if held or kind != "mouseMoved" else "none"
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent",
                                    {"type": kind, "x": x, "y": y, "button": button, "clickCount": 1})

    def hover(self, x: float, y: float) -> None:
        self.mouse("mouseMoved", x, y)
        self.settle()

    def drag(self, x: float, y: float, to_x: float) -> None:
        """With `to_x` equal to `x`, a click."""
        self.mouse("mouseMoved", x, y)
        self.mouse("mousePressed", x, y)
        self.mouse("mouseMoved", to_x, y, held=True)
        self.mouse("mouseReleased", to_x, y)
        self.settle()

    def boxes(self, selector: str) -> list[dict[str, float]]:
        return list(self.script("return [...document.querySelectorAll(arguments[0])]"
                                ".map((each) => each.getBoundingClientRect().toJSON())", selector))

    def console(self) -> list[str]:
        """What was logged since the last call, uncaught errors and refused requests included."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def requests(self) -> list[str]:
        """The addresses that pages asked for since the last call."""
        events = (json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance"))
        return [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
