"""Opening what `save` wrote."""

from limette.explanation.files import FilePath, as_path, reading
from limette.explanation.finding import Finding
from limette.explanation.many import Explanations
from limette.explanation.result import Explanation


def load(path: FilePath) -> Explanation | Explanations | Finding:
    """Read back what `save` wrote. It needs no model, and never runs code from the file.

    Args:
        path: A `.json` file gives an `Explanation`, or the what-ifs, rule or groups that it
            holds. A `.jsonl` file gives `Explanations`.

    Raises:
        LimetteError: The file is missing, damaged, or from a newer release.

    Examples:
        >>> import limette
        >>> exp = limette.TextExplainer(lambda texts: [len(t) for t in texts]).explain("good tea")
        >>> exp.save("why.json")
        >>> limette.load("why.json") == exp
        True
    """
    from limette.explanation.json_lines import read_lines
    from limette.explanation.json_reading import any_from_dict, parse_line

    source = repr(str(path))
    with reading(path) as file:
        if as_path(path).suffix.lower() == ".jsonl":
            return read_lines(file, source)
        return any_from_dict(parse_line(file.read(), source), source)
