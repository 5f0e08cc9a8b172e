"""Drive the page in Chromium."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.needs import need

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
TITLES = {"hear": "Audio hallucinations", "dentist": "Dentist"}
PATIENCE = 300_000  # milliseconds; a first run downloads its models


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    need(program, "Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


class Tab:
    def __init__(self, page, kind):
        page.get_by_role("tab", name=TITLES[kind]).click()
        self.page, self.kind, self.result = page, kind, page.locator(f"#{kind}-result")
        self.banner = self.result.locator(".banner")

    def field(self, name):
        return self.page.locator(f"#{self.kind}-{name}").locator("textarea, input")

    def press(self, name):
        self.page.get_by_role("button", name=name).locator("visible=true").first.click()

    def upload(self, file, name="file"):
        self.field(name).set_input_files(file)
        expect(self.page.locator(f"#{self.kind}-{name} .download a")).to_be_visible()

    def example(self, example):
        self.press(example.label)
        expect(self.page.locator(f"#{self.kind}-file .stem")).to_have_text(example.file.stem)
        expect(self.field("answer")).to_have_value(example.answer)

    def choose(self, label, option):
        self.page.get_by_role("listbox", name=label).or_(self.page.get_by_role("combobox", name=label)).click()
        self.page.get_by_role("option", name=option).click()

    def check(self):
        """Run to the end, and return the banner's title. The last run's banner is first taken off the page."""
        self.banner.evaluate_all("banners => banners.forEach(banner => banner.remove())")
        self.press("Check")
        return self.outcome()

    def outcome(self):
        return self.result.locator(".banner:not(.running) h2").inner_text(timeout=PATIENCE)

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_role("link", name=name).locator("visible=true").click()
        return started.value.path().read_text(encoding="utf-8")
