"""The `maskwatch` program."""

import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from maskwatch import __version__
from maskwatch.cli.console import print_error
from maskwatch.errors import MaskwatchError, cause

COMMANDS = (
    *("detect", "watch", "report"),
    *("data", "anchors", "train", "eval"),
    *("shrink", "export", "models", "bench"),
)
"""Each is a module of this package that has a `command`."""

EXTRA_OF_MODULE = {
    "faster_coco_eval": "train",
    "huggingface_hub": "train",
    "matplotlib": "train",
    "onnx": "train",
    "safetensors": "train",
    "scipy": "train",
    "torch": "train",
    "paho": "mqtt",
    "openvino": "openvino",
    "ncnn": "ncnn",
    "pnnx": "ncnn",
}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"maskwatch {__version__}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find faces and tell whether each wears a mask."""


def build_app(commands: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        callback=_program,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for name in commands:
        command = import_module(f"maskwatch.cli.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    # Imports make many objects and little garbage: collecting less often starts a tenth sooner.
    gc.set_threshold(50_000)
    wanted = [name for name in sys.argv[1:2] if name in COMMANDS]  # the rest need not load
    try:
        build_app(wanted or COMMANDS)(prog_name="maskwatch")
    except MaskwatchError as error:
        print_error(error)
    except OSError as error:
        print_error(f"{error.filename}: {cause(error)}" if error.filename else cause(error))
    except ModuleNotFoundError as error:
        extra = EXTRA_OF_MODULE.get((error.name or "").partition(".")[0])
        if extra is None:
            raise
        print_error(f'this needs {error.name}: in the project, run pip install ".[{extra}]"')
    sys.exit(1)
