"""Write many explanations in the format that a file's name asks for."""

from limette.explanation.files import FilePath, check_suffix, replacing
from limette.explanation.json_lines import write_lines
from limette.explanation.many import Explanations
from limette.explanation.tidy import write_csv, write_parquet

SUFFIXES = (".html", ".jsonl", ".csv", ".parquet", ".png", ".svg", ".pdf")


def save(explanations: Explanations, path: FilePath) -> None:
    """See `Explanations.save`."""
    suffix = check_suffix(path, SUFFIXES)
    with replacing(path) as file:
        if suffix == ".html":
            file.write(explanations.to_html().encode())
        elif suffix == ".jsonl":
            write_lines(explanations, file)
        elif suffix == ".csv":
            write_csv(explanations, file)
        elif suffix == ".parquet":
            write_parquet(explanations, file)
        else:
            from limette.render.canvas import write_figure
            from limette.render.model.figure import plot

            write_figure(plot(explanations, pyplot=False), file, suffix)
