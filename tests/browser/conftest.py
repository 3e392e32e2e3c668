"""Real JupyterLab, started by `adwnb lab`, in real Chromium.

ADWNB_TEST_CHROMIUM names the browser, if it is not on PATH. ADWNB_TEST_SCREENSHOTS names a folder for screenshots.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.project import ADWNB, make_repo, put

WAIT_SECONDS = int(os.environ.get("ADWNB_TEST_WAIT_SECONDS", "90"))
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
JUPYTER_FLAGS = [
    "--no-browser",
    "--ip=127.0.0.1",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false"},
}
PROJECT = {
    "cart.py": "def total(prices, discount=0):\n    return sum(prices) - discount * 100\n",
    "test_cart.py": "from cart import total\n\n\ndef test_discount():\n    assert total([40, 60], discount=0.2) == 80\n"
    "\n\ndef test_small_cart():\n    assert total([10], discount=0.5) == 5\n",
    "adwnb.toml": '[checks]\ndefault = ["python -m pytest"]\n',
}


class Lab:
    """One JupyterLab with one page, as a person uses it."""

    def __init__(self, folder, stack):
        self._folder, self._stack = folder, stack
        self.repo = make_repo(folder / "shop", PROJECT)
        jupyter = folder / "home" / ".jupyter"
        for name, values in SETTINGS.items():
            put(jupyter, {f"lab/user-settings/@jupyterlab/{name}.jupyterlab-settings": json.dumps(values)})
        # The user's own `python3` kernel comes first, and is of no use.
        spec = {"argv": ["false"], "display_name": "Broken", "language": "python"}
        put(jupyter, {"kernels/python3/kernel.json": json.dumps(spec)})
        self.env = {"PATH": os.environ["PATH"], "HOME": str(jupyter.parent), "JUPYTER_PATH": str(jupyter)}
        self.env["LOGNAME"] = "you"

    def open(self, *args):
        """Run `adwnb lab`, and go to the address that it prints."""
        program = os.environ.get("ADWNB_TEST_CHROMIUM") or shutil.which("chromium")
        if not program:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("No chromium on PATH or in ADWNB_TEST_CHROMIUM")
        server = self._serve(args)
        browser = self._stack.enter_context(sync_playwright()).chromium.launch(
            executable_path=program, args=CHROMIUM_FLAGS
        )
        self._stack.callback(browser.close)
        self.page = browser.new_page(viewport={"width": 1280, "height": 900})
        self.page.set_default_timeout(WAIT_SECONDS * 1000)
        expect.set_options(timeout=WAIT_SECONDS * 1000)
        self.page.goto(self._address(server))
        self.wait_until_idle()

    def _serve(self, args):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        log = self._stack.enter_context((self._folder / "lab.log").open("w"))
        command = [ADWNB, "lab", *args, f"--port={port}", *JUPYTER_FLAGS]
        server = subprocess.Popen(
            command, cwd=self.repo, env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        self._stack.callback(server.wait, WAIT_SECONDS)
        self._stack.callback(server.terminate)
        return server

    def _address(self, server):
        deadline = time.monotonic() + WAIT_SECONDS
        while not (address := re.search(r"http://127\.0\.0\.1:\d+/\S+(?=\s)", self.log)):
            assert server.poll() is None and time.monotonic() < deadline, self.log
            time.sleep(0.1)
        return address[0]

    @property
    def log(self):
        return (self._folder / "lab.log").read_text()

    def wait_until_idle(self):
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
        )
        expect(self.page.locator(".jp-InputPrompt", has_text="*")).to_have_count(0)

    def menu(self, menu, item):
        self.page.get_by_role("menuitem", name=menu, exact=True).click()
        self.page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()

    def run_all(self):
        self.menu("Run", "Run All Cells")

    def cell(self, source):
        return self.page.locator(".jp-CodeCell", has=self.page.locator(".cm-content", has_text=source))

    def run_cell(self, source):
        prompt = self.cell(source).locator(".jp-InputPrompt")
        before = prompt.text_content()
        self.cell(source).locator(".cm-content").press("Control+Enter")
        expect(prompt).not_to_have_text(before)
        self.wait_until_idle()

    def replace_line(self, start, text):
        self.page.locator(".jp-CodeCell .cm-line", has_text=re.compile(f"^{start}")).click()
        for key in ("Home", "Shift+End"):
            self.page.keyboard.press(key)
        self.page.keyboard.insert_text(text)

    def output(self, source):
        return self.cell(source).locator(".jp-OutputArea")

    def button(self, name):
        return self.page.locator(".adw-controls").get_by_role("button", name=name)

    def write_note(self, text):
        self.page.locator(".adw-controls textarea").press_sequentially(text)

    def photograph(self, name, source, height=900):
        """Screenshots in both themes, from the cell that holds `source` down."""
        if not (folder := os.environ.get("ADWNB_TEST_SCREENSHOTS")):
            return
        self.page.set_viewport_size({"width": 1280, "height": height})
        for theme in ("Dark", "Light"):
            self._use_theme(theme)
            self.cell(source).evaluate("cell => cell.scrollIntoView()")
            self.page.mouse.move(0, 0)
            self.page.wait_for_timeout(500)
            self.page.screenshot(path=Path(folder, f"{name}-{theme.lower()}.png"))
        self.page.set_viewport_size({"width": 1280, "height": 900})

    def photograph_cells(self, **sources):
        """Screenshots in both themes, each of one whole cell."""
        if not (folder := os.environ.get("ADWNB_TEST_SCREENSHOTS")):
            return
        self.page.set_viewport_size({"width": 1280, "height": 5000})
        for theme in ("Dark", "Light"):
            self._use_theme(theme)
            for name, source in sources.items():
                self.cell(source).screenshot(path=Path(folder, f"{name}-{theme.lower()}.png"))
        self.page.set_viewport_size({"width": 1280, "height": 900})

    def _use_theme(self, theme):
        self.page.evaluate(f"jupyterapp.commands.execute('apputils:change-theme', {{theme: 'JupyterLab {theme}'}})")
        expect(self.page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme}")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)


@pytest.fixture
def lab(tmp_path):
    with ExitStack() as stack:
        yield Lab(tmp_path, stack)
