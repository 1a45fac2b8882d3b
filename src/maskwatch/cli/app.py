"""The `maskwatch` program."""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from maskwatch import __version__
from maskwatch.cli.console import print_error
from maskwatch.errors import MaskwatchError, cause

COMMANDS = "detect watch report data anchors train eval shrink export models bench".split()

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

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"maskwatch {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find faces and tell whether each wears a mask."""


for _name in COMMANDS:
    if find_spec(f"maskwatch.cli.{_name}"):
        _command = import_module(f"maskwatch.cli.{_name}").command
        if isinstance(_command, typer.Typer):
            app.add_typer(_command, name=_name)
        else:
            app.command(_name)(_command)


def main() -> None:
    try:
        app(prog_name="maskwatch")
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
