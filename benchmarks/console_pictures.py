"""Tours the console and the wizard on the simulated rig, and photographs the screen.

    xvfb-run -s "-screen 0 1366x768x24" python benchmarks/console_pictures.py [FOLDER]

With FOLDER, every screen goes there, light and dark. Without, it remakes docs/pictures/.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from PIL import ImageQt
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication, QLineEdit

from stereoface.gui.app import prepare
from stereoface.gui.theme import apply_theme, is_dark
from stereoface.gui.views.banner import Banner
from stereoface.gui.views.dialogs import Question
from stereoface.gui.window import Window
from stereoface.workflows.commissioning import PRACTICE_PASSWORD

IN_DOCS = {"console": "dark", "enrol": "light", "measure": "light", "wizard": "light"}
DOCS = Path(__file__).parents[1] / "docs" / "pictures"
EVERYTHING = Path(sys.argv[1]) if len(sys.argv) > 1 else None


def rest(duration_ms: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(duration_ms, loop.quit)
    loop.exec()


def until(condition: Callable[[], object]) -> None:
    deadline_s = time.monotonic() + 90
    while not condition():
        if time.monotonic() > deadline_s:
            banners = [w.headline for w in QApplication.allWidgets() if isinstance(w, Banner)]
            raise TimeoutError(f"the tour is stuck; the banners say {banners}")
        rest(20)


def shoot(name: str) -> None:
    folder = EVERYTHING or DOCS
    folder.mkdir(parents=True, exist_ok=True)
    for theme in ("light", "dark"):
        if EVERYTHING or IN_DOCS.get(name) == theme:
            if is_dark() != (theme == "dark"):
                apply_theme(theme)
            rest(100)
            rest(100)  # a busy computer may spend all of the first on restyling
            picture = ImageQt.fromqpixmap(QApplication.primaryScreen().grabWindow(0)).convert("RGB")
            file = folder / (f"{name}-{theme}.png" if EVERYTHING else f"{name}.png")
            picture.save(file, compress_level=1 if EVERYTHING else 9)


def question(window: Window) -> Question:
    until(lambda: any(each.isVisible() for each in window.findChildren(Question)))
    return next(each for each in window.findChildren(Question) if each.isVisible())


def tour_console(window: Window) -> None:
    window.open_console(None)
    console = window.console
    presenter = console.presenter
    until(lambda: presenter.report and presenter.overview)
    shoot("ready")
    for name, member, as_print in (("stranger", None, False), ("print", "Sample 1", True)):
        presenter.rehearsal.send(member, as_print)
        until(lambda: presenter.report.state.phase == "idle")
        until(lambda: presenter.report.state.phase == "denied" and presenter.report.state.face)
        shoot(name)
    console.simulator.member.setCurrentText("Sample 2")
    presenter.rehearsal.send("Sample 2")
    until(lambda: presenter.report.state.phase == "granted")
    rest(400)
    shoot("console")
    console.visitor_view.present(console)
    shoot("visitor")
    console.visitor_view.close()
    window.activateWindow()
    console.go(console.measure)
    until(lambda: console.measure.presenter.prediction)
    shoot("measure")
    console.go(console.door)
    console.simulator.unplugged.click()
    until(lambda: presenter.report.state.phase == "fault")
    presenter.open_by_hand("Delivery")
    until(window.notice.isVisible)
    shoot("unplugged")
    window.notice.hide()
    console.simulator.unplugged.click()
    console.go(console.enrol)
    asked = question(window)
    asked.yes.click()
    until(asked.problem.text)
    shoot("password")
    asked.findChild(QLineEdit).setText(PRACTICE_PASSWORD)
    asked.yes.click()
    until(lambda: console.page is console.enrol)
    shoot("enrol-form")
    console.enrol.name.setText("<b>Zoë</b> 李" if EVERYTHING else "Sample 4")
    console.enrol.agrees.click()
    console.enrol.start.click()
    until(lambda: console.enrol.presenter.taken == 2)
    shoot("enrol")
    until(lambda: console.enrol.presenter.stage == "done")
    shoot("enrolled")
    presenter.rehearsal.clear()
    for name in ("people", "log", "settings"):
        console.go(getattr(console, name))
        console.settings.in_use["relay"].setChecked(True)
        rest(300)
        shoot(name)
    console.settings.rate.showPopup()
    shoot("list")
    console.settings.rate.hidePopup()
    console.go(console.log)
    console.log.export.click()
    shoot("export")
    QApplication.activeModalWidget().reject()
    console.go(console.people)
    console.people.table.setCurrentItem(console.people.table.topLevelItem(0))
    console.people.erase.click()
    shoot("erase")
    question(window).reject()
    console.settings.in_use["relay"].setChecked(False)


def tour_wizard(window: Window, scratch: Path) -> None:
    window.console.set_up_wanted.emit()
    until(lambda: window.wizard)
    wizard = window.wizard
    presenter = wizard.presenter

    def leave(name: str, condition: Callable[[], object] = lambda: True) -> None:
        step = presenter.step
        until(lambda: wizard.next.isEnabled() and condition())
        shoot(name)
        wizard.next.click()
        until(lambda: presenter.step != step or window.wizard is None)

    wizard.step.folder.setText(str(scratch / "Front door"))
    for field in (wizard.step.password, wizard.step.again):
        field.setText(PRACTICE_PASSWORD)
    leave("site")
    leave("cameras", lambda: wizard.step.aids[0].bars)
    leave("board")
    until(lambda: presenter.headway and presenter.headway.guidance.views >= 1)
    shoot("capture")
    until(lambda: presenter.headway.guidance.views >= 7)
    until(lambda: presenter.headway.guidance.state == "moving")
    shoot("wizard")
    until(lambda: presenter.step == "Result")
    leave("result")
    leave("check", lambda: presenter.check)
    leave("save")
    shoot("made")


def main() -> None:
    prepare("light")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["STEREOFACE_KEY_FILE"] = str(Path(scratch, "key"))
        window = Window()
        window.setGeometry(window.screen().geometry())
        window.show()
        window.activateWindow()
        try:
            tour_console(window)
            tour_wizard(window, Path(scratch))
            print("The window's size:", window.size().toTuple())
        finally:
            window.shut()


if __name__ == "__main__":
    main()
