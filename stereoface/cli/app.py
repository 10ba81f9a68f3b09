"""The `stereoface` program: it gathers the commands and turns errors into exit statuses."""

import gc
import os
import pkgutil
import sys
import threading
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from stereoface.cli import commands, output
from stereoface.errors import StereofaceError

# Errors that mean the call itself was wrong, which exit with 2.
_WRONG_CALL = frozenset({"bad_option", "bad_board", "ambiguous_roles"})
_FIRST = "demo", "gui", "board", "calibrate", "measure", "init", "enroll", "identify", "run"
_START_UP_S = 2.0


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        """In the order in which a new user needs them, each with its first sentence whole."""
        for command in self.commands.values():
            command.short_help = (command.help or "").partition(". ")[0].removesuffix(".") + "."
        return [*_FIRST, *sorted(self.commands.keys() - {*_FIRST})]

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except StereofaceError as error:
            output.note(f"error: {error.message}")
            raise typer.Exit(2 if error.code in _WRONG_CALL else 1) from None
        except BrokenPipeError:
            raise
        except MemoryError:
            output.note("error: out of memory; fewer --jobs need less")
            raise typer.Exit(1) from None
        except OSError as error:  # as when standard output goes to a full disk
            output.note(f"error: {error}")
            raise typer.Exit(1) from None


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        output.say(f"stereoface {version('stereoface')}")
        raise typer.Exit


def build_app() -> typer.Typer:
    app = typer.Typer(
        cls=_Commands,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )

    @app.callback()
    def program(
        version: Annotated[
            bool, typer.Option("--version", callback=_show_version, help="Show the version.")
        ] = False,
    ) -> None:
        """Measure a face in 3D with two cameras, say who it is, and say how sure that is."""

    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}").register(app)
    return app


def main() -> None:
    # As stereoface.threads does, but before BLAS starts any.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if not os.access(os.path.expanduser("~"), os.W_OK):  # noqa: PTH111 - Path.home may raise
        from stereoface.caches import spare_cache

        if spare := spare_cache("matplotlib"):  # or it warns, and lists the fonts at each start
            os.environ.setdefault("MPLCONFIGDIR", str(spare))
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by a script, or the program began on a desktop
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Imports make many objects and no garbage: collecting then, and at exit, costs a fifth of a
    # short run.
    gc.disable()
    collecting = threading.Timer(_START_UP_S, gc.enable)
    collecting.daemon = True
    collecting.start()
    try:
        build_app()(prog_name="stereoface")
    finally:
        gc.freeze()
