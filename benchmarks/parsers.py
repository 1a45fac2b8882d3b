"""Files of up to a megabyte, shaped to make our parsers slow or greedy.

Each must give a result or a MaskwatchError. The property tests try small random ones.
"""

import argparse
import json
import resource
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from subprocess import CalledProcessError

from benchmarks.measure import Bars, run_process
from maskwatch import MaskwatchError
from maskwatch.darknet.reader import read_cfg
from maskwatch.datasets import load_dataset
from maskwatch.media.images import PORTRAIT
from maskwatch.station.config import read_settings

SECONDS, MEGABYTES = 5, 400
MANY = 20_000

NET = "[net]\nwidth=32\nheight=32\n"
BOX = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox>"
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


def voc(objects: str, before: str = "") -> str:
    return f"{before}<annotation>{objects}</annotation>"


def coco(images: list[str], classes: int) -> str:
    box = {"image_id": 0, "bbox": [1, 1, 8, 8]}
    return json.dumps(
        {
            "images": [{"id": n, "file_name": name} for n, name in enumerate(images)],
            "categories": [{"id": n, "name": f"c{n}"} for n in range(classes)],
            "annotations": [box | {"category_id": n} for n in range(classes)],
        }
    )


CASES = {
    "layers.cfg": NET + "[dropout]\n" * 100_000,
    "anchors.cfg": NET + "[yolo]\nnum=65536\nanchors=1,1\n" * 1000,
    "sources.cfg": NET + "[max]\n[route]\nlayers=" + "0," * 500_000,
    "digits.cfg": NET + "[conv]\nfilters=" + "9" * 1_000_000,
    "dotted.toml": "a." * 500_000 + "a = 1",
    "dotted-lines.toml": "".join(f"k{n}{'.a' * 31} = 1\n" for n in range(14_000)),
    "deep-table.toml": f"[{'a.' * 31}a]\n" + "".join(f"k{n}.a = 1\n" for n in range(70_000)),
    "nested.toml": "a = " + "[" * 1_000_000,
    "keys.toml": "".join(f"k{n} = 1\n" for n in range(80_000)),
    "cameras.toml": "".join(
        f'[[cameras]]\nname = "{n}"\nsource = "{n}.mp4"\n' for n in range(MANY)
    ),
    "zone.toml": f"[[cameras]]\nsource = 0\nzones = [[{'[0, 0], [0, 1], [1, 1],' * 40_000}]]",
    "entities.xml": voc("&e12;", f'<!DOCTYPE a [<!ENTITY e0 "face">{ENTITIES}]>'),
    "nested.xml": voc("<object>" * 50_000 + "</object>" * 50_000),
    "classes.xml": voc("".join(f"<object><name>c{n}</name>{BOX}</object>" for n in range(10_000))),
    "name.xml": voc(f"<object><name>{'no mask ' * 120_000}</name>{BOX}</object>"),
    "boxes.txt": "0 .5 .5 .1 .1\n" * 70_000,
    "line.txt": "0 " * 500_000,
    "count_bbx.txt": "a.jpg\n" + "9" * 4000 + "\n" + "1 1 9 9\n" * 120_000,
    "classes.json": coco(["a.jpg"], 10_000),
    "repeats.json": coco(["a.jpg"] * MANY, 1),
    "path.json": coco(["a/" * 500_000 + "a.jpg"], 1),
    "nested.json": '{"file_name":' + "[" * 1_000_000,
    "repeats.jsonl": '{"image": "a.jpg", "xyxy": [[1, 1, 9, 9]], "state": ["face"]}\n' * MANY,
    "path.yaml": "names: [face]\ntrain: " + "a/" * 120_000,
    "repeats.yaml": f"names: [face]\ntrain: [{'.,' * 120_000}]",
    "nested.yaml": "names: " + "[" * 250_000,
    "aliases.yaml": f"a: &a {'x ' * 60_000}\nnames: [{'*a,' * 40_000}]",
    "large.yaml": "names:\n" + "- face\n" * 140_000,
    "path.data": "names = classes.txt\ntrain = " + "a/" * 120_000,
}


def read(file: Path) -> None:
    """With limits, so that a miss ends soon and spares the machine."""
    resource.setrlimit(resource.RLIMIT_CPU, (2 * SECONDS,) * 2)
    resource.setrlimit(resource.RLIMIT_DATA, (10 * MEGABYTES << 20,) * 2)
    reader = {".cfg": read_cfg, ".toml": read_settings}.get(file.suffix, load_dataset)
    with suppress(MaskwatchError):
        reader(file.parent if file.stem == "a" else file)


def lay_out(name: str, folder: Path) -> Path:
    """The labels of one photo take that photo's name."""
    shutil.copy(PORTRAIT, folder / "a.jpg")
    (folder / "classes.txt").write_text("face\n")
    is_of_one_photo = name.endswith((".xml", ".txt")) and "bbx" not in name
    file = (folder / name).with_stem("a") if is_of_one_photo else folder / name
    file.write_text(CASES[name])
    return file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--read", type=Path, help=argparse.SUPPRESS)
    args, bars = parser.parse_args(), Bars()
    if args.read:
        return read(args.read)
    for name in args.cases:
        with tempfile.TemporaryDirectory() as folder:
            file = lay_out(name, Path(folder))
            try:
                seconds, megabytes = run_process(
                    sys.executable, "-m", __spec__.name, "--read", file
                )
            except CalledProcessError:
                seconds = megabytes = float("inf")
        bars.at_most(f"{name}, seconds", seconds, SECONDS)
        bars.at_most(f"{name}, MB", megabytes, MEGABYTES)
    return bars.exit()


if __name__ == "__main__":
    main()
