"""One scene of console.py, which runs it: a user's steps, and a row of figures for each."""

import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from console import PASSWORD
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from stereoface.access.office import LogFilter
from stereoface.gui.app import prepare
from stereoface.gui.views.live_view import LiveView
from stereoface.gui.window import Window

PATIENCE_S = 40

Call = Callable[[], object]


class Watch:
    """A pause is the time between two ticks of a 2 ms timer on the interface thread."""

    def __init__(self, scene: str) -> None:
        self.scene, self.window = scene, Window()
        self.window.setGeometry(self.window.screen().geometry())
        self.views: list[LiveView] = []

    def step(
        self, doing: str, begin: Call, is_done: Call | None = None, least_s: float = 0.4
    ) -> None:
        ticks_s, ends_s, shown, cpu_s = [time.perf_counter()], [], set(), time.process_time()

        def tick() -> None:
            ticks_s.append(time.perf_counter())
            spent_s = ticks_s[-1] - ticks_s[0]
            if drawn := self.drawn():
                shown.add(drawn.number)
            if not ends_s and (is_done is None or is_done()):
                ends_s.append(spent_s)
            if spent_s > (least_s if ends_s else PATIENCE_S):
                loop.quit()

        def start() -> None:
            begin()
            timer.start()

        loop, timer = QEventLoop(), QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(tick)
        QTimer.singleShot(0, start)
        loop.exec()
        timer.stop()
        spent_s = ticks_s[-1] - ticks_s[0]
        self.row(
            doing,
            "" if is_done is None else f"{ends_s[0]:.2f}" if ends_s else f"over {PATIENCE_S}",
            f"{(len(shown) - 1) / spent_s:.1f}" if least_s > 1 and len(shown) > 1 else "",
            f"{1000 * np.diff(ticks_s).max():.0f}",
            f"{(time.process_time() - cpu_s) / spent_s:.2f}",
        )

    def job(self, doing: str, submit: Callable) -> None:
        jobs = []
        self.step(doing, lambda: jobs.append(submit()), lambda: jobs[0].done())
        if jobs[0].done():
            jobs[0].result()

    def drawn(self) -> object:
        """The pair that both views have on the screen."""
        pairs = {view.drawn for view in self.views}
        pair = pairs.pop() if len(pairs) == 1 else None
        return pair if pair and pair.images else None

    def look_at(self, page: object) -> None:
        self.views = page.findChildren(LiveView)

    def first_picture(self, open_it: Callable[[], object]) -> None:
        """`open_it` returns the page with the cameras. It counts from the process's start."""
        self.window.show()
        self.look_at(open_it())
        self.step("from the window to its first picture", lambda: None, self.drawn, 0)
        self.row("from the command to the first picture", f"{time.time() - STARTED_S:.2f}")

    def row(self, *cells: str) -> None:
        print(f"| {' | '.join([self.scene, *cells, '', '', ''][:6])} |", flush=True)


def door(watch: Watch, site: Path) -> None:
    window = watch.window
    watch.first_picture(lambda: window.open_console(site) or window.console.door)
    console, measure = window.console, window.console.measure
    watch.step("the first visitors", lambda: None, least_s=3)
    watch.step("Door", lambda: None, least_s=4)
    watch.look_at(measure)
    watch.step(
        "Measure, to a POEM set",
        lambda: console.go(measure),
        lambda: measure.presenter.prediction,
    )
    watch.step(
        "Measure, another confidence",
        lambda: measure.confidence.setCurrentIndex(1),
        lambda: measure.presenter.prediction,
    )
    console.go(console.door)
    watch.look_at(console.door)


def pages(watch: Watch, site: Path) -> None:
    door(watch, site)
    console, office = watch.window.console, watch.window.admin.office
    people, log, measure = console.people, console.log, console.measure

    def changes_rows(doing: str, begin: Call) -> None:
        before = log.table.rows
        watch.step(doing, begin, lambda: log.table.rows[-1:] != before[-1:])

    watch.step("light or dark", console.theme_toggled.emit)
    watch.job("unlocking", lambda: office.unlock(PASSWORD))
    watch.step("People", lambda: console.go(people), least_s=1)
    watch.step("searching", lambda: people.search.setText("1"))
    person = console.presenter.overview.people[-1]
    watch.job("suspending", lambda: office.suspend(person.id, True))
    changes_rows("Log", lambda: console.go(log))
    changes_rows("filtering by a rare kind", lambda: log.kind.setCurrentText("Passwords"))
    changes_rows("no filter", lambda: log.kind.setCurrentIndex(0))
    changes_rows("filtering by name", lambda: log.name.setText(person.name))
    watch.step("the file dialog", log.export.click)
    QApplication.activeModalWidget().reject()
    watch.job("exporting the log", lambda: office.export_log(LogFilter(), site.parent / "log.csv"))
    watch.job("erasing", lambda: office.erase(console.presenter.overview.people[-2].id))
    watch.step("Settings", lambda: console.go(console.settings))
    console.go(measure)
    watch.look_at(measure)
    watch.step("Measure, after that erasure", lambda: None, lambda: measure.presenter.prediction)
    watch.step("SIFT's first time", lambda: measure.classifier.setCurrentText("SIFT"), least_s=3)
    watch.job("resuming someone meanwhile", lambda: office.suspend(person.id, False))


def practice(watch: Watch, _: Path) -> None:
    window = watch.window
    watch.first_picture(lambda: window.open_console(None) or window.console.door)
    console = window.console
    watch.step("enrolling its people", lambda: None, lambda: console.presenter.overview)
    watch.step(
        "a member, to the grant",
        lambda: console.presenter.rehearsal.send("Sample 1"),
        lambda: console.presenter.report.state.phase == "granted",
        least_s=2,
    )
    watch.look_at(console.visitor_view)
    watch.step("visitor view", lambda: console.visitor_view.present(console), least_s=2)
    console.visitor_view.close()
    watch.step("opening the wizard", console.set_up_wanted.emit, lambda: window.wizard)
    watch.step("leaving it", window.wizard.cancelled.emit, lambda: console.presenter.report)


def wizard(watch: Watch, folder: Path) -> None:
    window = watch.window
    watch.first_picture(lambda: window.open_wizard(None) or window.wizard.steps["Cameras"])
    presenter = window.wizard.presenter
    watch.step("Cameras", lambda: None, least_s=2)
    watch.step("Board", lambda: presenter.go("Board"))
    watch.step(
        "calibrating",
        lambda: presenter.use_board(presenter.board, "folder", folder),
        lambda: presenter.step == "Result",
    )


def main(name: str, scene: str, source: str) -> None:
    prepare("light")
    watch = Watch(name)
    globals()[scene](watch, Path(source))
    started_s = time.perf_counter()

    def give_up() -> None:
        watch.row("closing", f"over {PATIENCE_S}")
        os._exit(0)

    (deadline := threading.Timer(PATIENCE_S, give_up)).start()
    watch.window.shut()
    deadline.cancel()
    watch.row("closing", f"{time.perf_counter() - started_s:.2f}")


if __name__ == "__main__":
    STARTED_S = float(sys.argv[4])
    main(*sys.argv[1:4])
