"""A real server on loopback, and a viewer who uses it through Chromium."""

from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

PATIENCE_MS = 90_000
TRAINING_MS = 400_000  # the compare page trains over a hundred models
POLL_MS = 150
LAYOUT_FAULTS = Path(__file__).with_name("layout_faults.js").read_text()
PICTURE = """() => [...document.querySelectorAll('.ls-panel')].map(panel => {
    const plot = panel.querySelector('.ls-plot');
    const data = JSON.stringify(plot.hidden ? null : plot.data, (k, v) => k[0] === '_' ? undefined : v);
    const words = [...panel.querySelectorAll('.ls-title, .ls-caption, .ls-body')].map(e => e.textContent);
    return words + data;
}).join()"""
SETTLED = """() => document.querySelector('[data-test-script-state=notRunning]')
    && !document.querySelector('.stProgress')
    && !document.querySelector('.stSkeleton')
    && (!document.querySelector('.st-key-stage') || document.querySelector('.ls-caption'))
    && document.querySelector('.ls-caption, .ls-notice, .ls-question, .st-key-gallery')"""


class Viewer:
    def __init__(self, context, address):
        self.address = address
        self.outside, self.errors = [], []
        context.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        context.route(lambda url: not url.startswith((address, "file:")), self._refuse)
        self.tab = context.new_page()
        self.tab.on("pageerror", lambda error: self.errors.append(str(error)))

    def _refuse(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def open(self, path):
        self.tab.goto(f"{self.address}/{path}")
        self.settle()

    def settle(self):
        """Waits until the page has been idle for a moment, since it idles briefly between reruns too."""
        while True:
            self.tab.wait_for_function(SETTLED, polling=POLL_MS, timeout=TRAINING_MS)
            picture = self.picture()
            self.tab.wait_for_timeout(300)
            if self.tab.evaluate(SETTLED) and self.picture() == picture:
                return

    def picture(self):
        return self.tab.evaluate(PICTURE)

    @contextmanager
    def sees_change(self):
        before = self.picture()
        yield
        self.tab.wait_for_function(
            f"before => ![before, ''].includes(({PICTURE})())", arg=before, polling=POLL_MS
        )
        self.settle()

    def params(self):
        return dict(parse_qsl(urlsplit(self.tab.url).query, keep_blank_values=True))

    def control(self, name):
        return self.tab.locator(f".st-key-control-{name}")

    def choose(self, name, label):
        control = self.control(name)
        if control.get_by_role("combobox").count():
            control.get_by_role("combobox").click()
            self.tab.get_by_role("option", name=label, exact=True).click()
        else:
            control.get_by_text(label, exact=True).click()

    def slide(self, name, key="ArrowLeft"):
        self.control(name).get_by_role("slider").press(key)

    def move(self, control):
        """Moves any control away from its present value."""
        if control.kind == "choice":
            self.choose(
                control.name, next(label for v, label in control.options.items() if v != control.value)
            )
        elif control.kind == "slider":
            self.slide(control.name, "ArrowRight" if control.value == min(control.options) else "ArrowLeft")
        elif control.kind == "toggle":
            self.control(control.name).get_by_text(control.title).click()
        else:
            self.type(control.name, f"{control.value} again")

    def type(self, name, text):
        box = self.control(name).get_by_role("textbox")
        box.fill(text)
        box.press("Enter")

    def press(self, name):
        self.tab.get_by_role("button").filter(has=self.tab.get_by_text(name, exact=True)).first.click()

    def upload(self, setting, name, data):
        self.tab.locator(f".st-key-upload-{setting} button:visible").click()
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
        box = self.tab.get_by_role("dialog").locator("input[type=file]")
        box.wait_for(state="attached")
        self.settle()
        box.set_input_files(file)

    def open_tab(self, title):
        self.tab.get_by_role("tab", name=title, exact=True).click()

    def notices(self):
        return self.tab.locator(".ls-notice").all_inner_texts()

    def layout_faults(self):
        return self.tab.evaluate(LAYOUT_FAULTS)
