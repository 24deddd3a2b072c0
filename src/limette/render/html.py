"""An explanation as HTML that needs no script, no network and no element ids."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import cache

import jinja2
from markupsafe import Markup

from limette.explanation.result import Attribution, Explanation
from limette.render import chart, formats, palette, wording
from limette.render.layouts import layout_of
from limette.render.trust import trust

SECTION_STYLES = ("section.css",)


def to_html(explanation: Explanation) -> str:
    """A whole document."""
    title = "".join(phrase.text for phrase in layout_of(explanation).headline())
    return page(title, fragment(explanation), _styles(explanation))


def to_embedded_html(explanation: Explanation) -> str:
    """The same view with its styles, to stand inside another page such as a notebook."""
    return embedded(fragment(explanation), _styles(explanation))


def _styles(explanation: Explanation) -> tuple[str, ...]:
    has_sections = explanation.what_ifs is not None or explanation.rule is not None
    return layout_of(explanation).styles + SECTION_STYLES * has_sections


def embedded(body: Markup, styles: tuple[str, ...]) -> str:
    """A fragment with its styles."""
    return str(Markup("<style>{}</style>{}").format(stylesheet(styles), body))


def page(
    title: str, body: Markup, styles: tuple[str, ...] = (), scripts: Sequence[str] = ()
) -> str:
    """A document around `body`, which brings its own `<main>` and `<h1>`, and may fetch nothing.

    Of scripts, only `scripts` may run. They are bare sources, and must hold no text of a user's.
    """
    digests = (hashlib.sha256(source.encode()).digest() for source in scripts)
    template = environment().get_template("page.html")
    return template.render(
        title=title,
        body=body,
        stylesheet=stylesheet(styles),
        scripts=list(map(Markup, scripts)),
        hashes=[base64.b64encode(digest).decode() for digest in digests],
    )


@cache
def script() -> Markup:
    """The bare source that serves every fragment of a document, those added later too."""
    source = environment().get_template("explanation.js").render()
    lines = (line.strip() for line in source.splitlines())
    return Markup("\n".join(line for line in lines if line and not line.startswith("//")))


@cache
def stylesheet(styles: tuple[str, ...]) -> Markup:
    """For any number of fragments whose layout has these `styles`."""
    sheets = map(environment().get_template, ("explanation.css", *styles))
    css = "".join(sheet.render(slots=range(chart.MAX_BARS)) for sheet in sheets)
    css = re.sub(r"\s+", " ", re.sub(r"/\*.*?\*/", "", css, flags=re.DOTALL))
    css = re.sub(r" ?([{};,]) ?|(:) ", r"\1\2", css).replace(";}", "}")
    # An id's specificity, with no id, so that a notebook's own rules for tables lose to ours.
    return Markup(css.replace("&", ".limette:not(#_)").strip())


def fragment(explanation: Explanation) -> Markup:
    """One explanation, without styles."""
    layout, drawn = layout_of(explanation), chart.bars(explanation)
    steps = layout.steps(drawn)
    slots = {position: slot for slot, position in enumerate(layout.linked(drawn))}

    def classes(item: Attribution) -> str:
        """Its sign, and a class for each member, shared by all that lights up together."""
        sign = ["lm-up"] if item.weight > 0 else ["lm-down"] if item.weight < 0 else []
        return " ".join(sign + [f"lm-{slots[at]}" for at in item.features if at in slots])

    is_share = explanation.unit in ("probability", "log-odds")
    html = (
        environment()
        .get_template(layout.template)
        .render(
            explanation=explanation,
            wording=wording,
            classes=classes,
            layout=layout,
            outputs=layout.outputs(),
            output_axis=chart.Axis(0, 1) if is_share else None,
            bars=drawn,
            weight_axis=chart.weight_axis(drawn),
            steps=steps,
            step_axis=chart.step_axis(steps),
            words=wording.vocabulary(explanation),
            views=layout.views(drawn),
        )
    )
    return Markup(html)


@cache
def environment() -> jinja2.Environment:
    """The templates. Every value is escaped."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("limette.render"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(palette=palette, trust=trust)
    templates.filters.update(
        cell=formats.cell,
        short=formats.short,
        typeset=formats.typeset,
        visible=formats.visible,
        percent=lambda share: f"{round(share * 100, 1):g}%",
        tint=_tint,
    )
    return templates


def _tint(bar: chart.Bar) -> str:
    red, green, blue = palette.channels(palette.sign_colour(bar.item.weight))
    return f"rgba({red},{green},{blue},{palette.shade(bar.strength):.2f})"
