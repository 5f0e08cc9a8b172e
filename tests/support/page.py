"""Drive the page in Chromium."""

import json
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.needs import need

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
FAKE_CAMERA = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
TITLES = {"hear": "Audio hallucinations", "dentist": "Dentist", "batches": "Batches"}
PHONE = {"width": 390, "height": 844}
PATIENCE = 300_000  # milliseconds; a first run downloads its models

expect.set_options(timeout=60_000)


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    need(program, "Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*QUIET, *FAKE_CAMERA])


class Tab:
    """One of the page's tabs, as a visitor uses it."""

    def __init__(self, page, kind):
        page.get_by_role("tab", name=TITLES[kind]).click()
        self.page = page
        self.kind = kind
        self.result = self.part("result")
        self.banner = self.result.locator(".banner")
        self.evidence = self.result.locator(".why:visible")
        self.recent = self.part("history").locator("li")
        self.preview = page.locator(".preview:visible").locator("video, audio, img")

    def part(self, name):
        return self.page.locator(f"#{self.kind}-{name}")

    def field(self, name):
        return self.part(name).locator("textarea, input")

    def button(self, name):
        return self.page.get_by_role("button", name=name).locator("visible=true").first

    def press(self, name):
        self.button(name).click()

    def upload(self, file, name="file"):
        chosen = self.part(name).locator(".download a")
        if chosen.count():
            self.part(name).get_by_label("Clear").click()
        self.field(name).set_input_files(file)
        expect(chosen).to_be_visible()

    def choose(self, label, option):
        self.page.locator("fieldset:visible", has_text=label).first.get_by_label(option).check()

    def choose_in_settings(self, label, option):
        self.press("Settings")
        self.choose(label, option)

    def mark(self, words):
        return self.result.locator(".mark", has_text=words).first

    def check(self, answer=None, question=None):
        for name, text in (("answer", answer), ("question", question)):
            if text is not None:
                self.field(name).fill(text)
        return self.run("Check")

    def run(self, button):
        """Run to the end, and return the headline. The last run's is first taken off the page."""
        self.banner.evaluate_all("banners => banners.forEach(banner => banner.remove())")
        self.press(button)
        return self.headline()

    def headline(self):
        return self.result.locator(".banner:not(.running) h2").inner_text(timeout=PATIENCE)

    def download(self, name):
        """The file's name and its text."""
        with self.page.expect_download() as started:
            self.press(f"Download {name}")
        return started.value.suggested_filename, started.value.path().read_text(encoding="utf-8")

    def record(self):
        return json.loads(self.download("as JSON")[1])


class Batches(Tab):
    """The third tab."""

    def __init__(self, page):
        super().__init__(page, "batches")
        self.report = self.part("report").frame_locator("iframe")
        self.sheet = page.get_by_role("dialog", name="Audit")

    def give(self, *files, work="Check answers", media="Clips"):
        self.choose("What to do", work)
        self.page.get_by_label(media, exact=True).check()
        chosen = self.part("file").locator(".download a")
        if chosen.count():
            self.part("file").get_by_label("Clear").click()
            expect(chosen).to_have_count(0)
        self.field("file").first.set_input_files(files)
        expect(chosen).to_have_count(len(files))

    def start(self, *files, **choices):
        self.give(*files, **choices)
        return self.run("Run")
