"""Three small models, trained on the spot, and one explanation of each."""

import textwrap
from pathlib import Path

from limette import LimetteError
from limette.cli.messages import quoted


def demo(*, out: Path = Path("limette-demo")) -> None:
    """Train three small models, explain a table row, a text and an image, and report on a model.

    It needs no network and no files of yours.

    Args:
        out: The folder for the reports.
    """
    from limette.cli.demo.scenes import scenes

    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LimetteError(
            f"Cannot make the folder {quoted(out)}: {error.strerror}. Name another with --out."
        ) from error
    reports = []
    for scene in scenes():
        print(f"== {scene.name.capitalize()} ==", textwrap.fill(scene.caption, 80), sep="\n")
        print(f"\n{scene.explanation}\n", flush=True)
        reports.append(out.absolute() / f"{scene.name}.html")
        scene.explanation.save(reports[-1])
        if scene.whole is not None:
            reports.append(out.absolute() / f"{scene.name}-model.html")
            scene.whole.save(reports[-1])
    print("Open the reports in a browser:", *reports, sep="\n  ")
