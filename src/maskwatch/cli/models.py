"""`maskwatch models`"""

from maskwatch.cli import options
from maskwatch.cli.console import print_json, print_table


def command(json: options.Json = False) -> None:
    """List the bundled models."""
    from maskwatch.inference.modelfile import bundled_names, find_model
    from maskwatch.inference.runtimes import load_runtime

    rows = []
    for path in map(find_model, bundled_names()):
        info, size = load_runtime(path, None, threads=1).info, path.stat().st_size
        if json:
            fields = info.to_dict() | {"bytes": size}
            del fields["architecture"]
            print_json(fields)
        cost = f"{info.parameters:,}", f"{info.bflops:.3f}", f"{size / 1e6:.2f}"
        rows.append((info.name, info.imgsz, *cost, info.precision, ", ".join(info.names)))
    if not json:
        print_table(("name", "imgsz", "parameters", "BFLOPs", "MB", "precision", "classes"), rows)
