"""Works the report, the lab and the workbench in another browser: python tools/browsers.py firefox|webkit FOLDER

It stops at the first step that has no effect or raises an error in the page, and leaves screenshots in FOLDER.
CONTRIBUTING.md says what it needs.
"""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import WebDriverWait

PATIENCE = 300  # seconds; the first run compiles
WIDE, NARROW = 1300, 500
LISTEN = """window.faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => faults.push(event.violatedDirective));"""
IDLE = "!document.querySelector('[aria-busy=true]:not(#caption)')"  # the lab's caption is busy while it plays


def firefox(folder):
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox")
    options.add_argument("-headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(folder))
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


def webkit(folder):
    return webdriver.WebKitGTK(service=webdriver.WebKitGTKService(shutil.which("WebKitWebDriver")))


class Visitor:
    def __init__(self, driver, folder):
        self.driver, self.folder = driver, folder

    def value(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def until(self, condition):
        WebDriverWait(self.driver, PATIENCE).until(lambda _: self.value(condition), condition)
        assert not (faults := self.value("window.faults")), faults

    def open(self, address):
        self.driver.get(address)
        self.driver.execute_script(LISTEN)
        self.until(IDLE)

    def find(self, selector):
        element = next(each for each in self.driver.find_elements("css selector", selector) if each.is_displayed())
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center', behavior: 'instant'})", element)
        return element

    def click(self, selector):
        self.find(selector).click()
        self.until(IDLE)

    def mouse(self, selector, x=0, y=0):
        return ActionChains(self.driver).move_to_element_with_offset(self.find(selector), x, y)

    @contextmanager
    def changing(self, selector, what="textContent"):
        state = f"document.querySelector({selector!r}).{what}"
        self.driver.execute_script(f"window.before = {state}")
        yield
        self.until(f"{state} !== window.before && {IDLE}")

    def look(self, name):
        self.until("[...document.images].every((image) => !image.src || image.loading == 'lazy' || image.naturalWidth)")
        self.driver.save_screenshot(self.folder / f"{name}.png")
        assert self.value("document.documentElement.scrollWidth <= innerWidth"), f"{name} is wider than its window"
        print(name, flush=True)

    def look_twice(self, name):
        """Also in a window that is as narrow as these browsers allow."""
        self.look(name)
        for width, suffix in ((NARROW, "-narrow"), (WIDE, None)):
            self.driver.set_window_size(width, 1000)
            self.until(f"Math.abs(innerWidth - {width}) < 50")
            self.driver.execute_async_script("setTimeout(arguments[0], 1000)")  # for the pictures to follow
            if suffix:
                self.look(name + suffix)


@contextmanager
def serving(*words):
    with subprocess.Popen(["somlab", *words, "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(word for line in server.stdout for word in line.split() if word.startswith("http"))
        finally:
            server.terminate()


def report(visitor, demo):
    visitor.open((demo / "report.html").as_uri())
    visitor.look("report-top")
    with visitor.changing("#readout"):
        visitor.mouse("#samples-map canvas", 20, 20).click().perform()
    visitor.look_twice("report-selected")
    with visitor.changing("#samples-map canvas", "toDataURL()"):
        visitor.mouse("h1").send_keys(Keys.ESCAPE).perform()
    for number in range(2, visitor.value("document.querySelectorAll('h2').length")):
        visitor.value(f"document.querySelectorAll('h2')[{number}].scrollIntoView({{behavior: 'instant'}})")
        visitor.look(f"report-{number}")


def lab(visitor, address):
    visitor.open(address)
    for link in visitor.value("[...document.querySelectorAll('#course a')].map((link) => link.href)"):
        visitor.driver.get("about:blank")
        visitor.open(link)
        if visitor.value("!document.getElementById('lab').hidden && document.getElementById('quiz').hidden"):
            with visitor.changing("#lab .panel"):
                visitor.click("#next")
            visitor.click("#iteration")
        visitor.until("document.getElementById('notice').hidden")
        visitor.look("lab-" + "".join(letter if letter.isalnum() else "-" for letter in link.partition("#")[2]))


def playing(visitor, address, name):
    visitor.open(f"{address}#lesson=kohonen")
    with visitor.changing("#counter"):
        visitor.click("#play")
    visitor.look_twice(name)


def workbench(visitor, address, demo):
    visitor.open(address)
    visitor.look("workbench-start")
    with visitor.changing("#map-summary"):
        visitor.driver.find_element("id", "table-file").send_keys(str(demo / "meadows.csv"))
    with visitor.changing("#env-match"):
        visitor.driver.find_element("id", "env-file").send_keys(str(demo / "meadows_env.csv"))
    with visitor.changing("#selected"):
        visitor.mouse("#sheet-grid", -100, -40).click_and_hold().move_by_offset(150, 60).release().perform()
    visitor.look_twice("workbench-table")
    visitor.click("nav [data-step=map]")
    with visitor.changing("#cluster-count"):
        visitor.find("#clusters").send_keys(Keys.ARROW_RIGHT)
    visitor.look_twice("workbench-map")
    with visitor.changing("#cluster-count"):
        visitor.click("#undo")
    visitor.click("nav [data-step=save]")
    visitor.until("document.querySelector('#map-figures img').naturalWidth")
    visitor.look_twice("workbench-save")
    if visitor.driver.name == "firefox":  # WebKit's test browser asks where to save, in a window of its own
        visitor.click("#folder")
        WebDriverWait(visitor.folder, PATIENCE).until(lambda folder: any(folder.glob("*.zip")))
    visitor.click("nav [data-step=place]")
    with visitor.changing("#placed-summary"):
        visitor.driver.find_element("id", "fresh-file").send_keys(str(demo / "meadows.csv"))
    visitor.look_twice("workbench-place")
    visitor.driver.refresh()
    visitor.until(f"{IDLE} && document.getElementById('placed-summary').textContent")


if __name__ == "__main__":
    start, folder = {"firefox": firefox, "webkit": webkit}[sys.argv[1]], Path(sys.argv[2]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["somlab", "demo", "--no-browser", "-o", demo := folder / "demo"], check=True)
    with start(folder) as driver:
        driver.set_window_size(WIDE, 1000)
        print(driver.name, driver.capabilities["browserVersion"])
        visitor = Visitor(driver, folder)
        try:
            report(visitor, demo)
            with serving("open") as address:
                workbench(visitor, address, demo)
            with serving("lab") as address:
                playing(visitor, address, "lab-playing")
                lab(visitor, address)
            subprocess.run(["somlab", "lab", "--export", folder / "site", "--lesson", "kohonen"], check=True)
            playing(visitor, (folder / "site" / "index.html").as_uri(), "lab-exported")
        finally:
            driver.save_screenshot(folder / "last.png")
