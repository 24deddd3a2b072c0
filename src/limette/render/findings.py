"""A finding on its own: as text, as a page, in a notebook and as a file."""

from markupsafe import Markup

from limette.explanation.files import FilePath, check_suffix, replacing
from limette.explanation.finding import Finding
from limette.explanation.json_writing import to_line
from limette.render import html, terminal
from limette.render.sections import section_of

SUFFIXES = (".html", ".json")


def to_text(finding: Finding) -> str:
    """For `print`."""
    return terminal.printed(lambda _width, _coloured: terminal.section_blocks(section_of(finding)))


def to_html(finding: Finding) -> str:
    """A whole document."""
    title = "".join(phrase.text for phrase in section_of(finding).lead)
    return html.page(title, html.as_main(_fragment(finding, "h1")), html.SECTION_STYLES)


def to_embedded_html(finding: Finding) -> str:
    """The same view with its styles, to stand inside another page."""
    return html.embedded(_fragment(finding, "p"), html.SECTION_STYLES)


def save(finding: Finding, path: FilePath) -> None:
    """Write the file whole, or leave the old one as it was."""
    is_page = check_suffix(path, SUFFIXES) == ".html"
    with replacing(path) as file:
        file.write(to_html(finding).encode() if is_page else to_line(finding.to_dict()))


def _fragment(finding: Finding, lead_tag: str) -> Markup:
    template = html.environment().get_template("finding.html")
    return Markup(template.render(section=section_of(finding), lead_tag=lead_tag))
