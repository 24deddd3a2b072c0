"""An explanation as HTML that needs no network and no element ids, and is whole without scripts."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import cache

import jinja2
from jinja2.runtime import Context
from markupsafe import Markup

from limette.explanation.result import Attribution, Explanation
from limette.render import chart, formats, palette, wording
from limette.render.cautions import split_warning
from limette.render.language import RUN, language_of, language_within
from limette.render.layouts import layout_of
from limette.render.parts import VIEWS
from limette.render.trust import trust

SECTION_STYLES = ("section.css",)
_ALL_PARTS = tuple(dict.fromkeys(style for view in VIEWS.values() for style in view.styles))


def to_html(explanation: Explanation) -> str:
    """A whole document."""
    title = "".join(phrase.text for phrase in layout_of(explanation).headline())
    if explanation.instance.is_withheld:  # A title goes on into histories and previews of links.
        title = "Explanation"
    body = _fragment(explanation, lead_tag="h1", level=2)
    needed = {own for view in layout_of(explanation).views([]) for own in view.styles}
    sheet = _minified((*(own for own in _ALL_PARTS if own in needed), *_styles(explanation)))
    # With no notebook around it, no rule needs more weight.
    return _document(title, as_main(body), Markup(sheet.replace("&", ".limette")), [script()])


def several_to_html(title: str, explanations: Sequence[Explanation]) -> str:
    """A whole document with one after the other."""
    styles = tuple(dict.fromkeys(style for own in explanations for style in _styles(own)))
    # Only for screen readers: each view opens with a sentence of its own.
    heading = Markup('<h1 style="position:absolute;clip-path:inset(50%)">{}</h1>').format(title)
    views = (_fragment(own, lead_tag="h2", level=3) for own in explanations)
    return page(title, as_main(Markup("\n").join([heading, *views])), styles, [script()])


def to_embedded_html(explanation: Explanation) -> str:
    """The same view with its styles and script, to stand inside a page such as a notebook."""
    view = embedded(fragment(explanation), _styles(explanation))
    return f"{view}<script>{script()}</script>"


def as_main(body: Markup) -> Markup:
    """As a page's main landmark."""
    return Markup("<main>\n{}\n</main>").format(body)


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
    return _document(title, body, stylesheet(styles), scripts)


def _document(title: str, body: Markup, sheet: Markup, scripts: Sequence[str]) -> str:
    digests = (hashlib.sha256(source.encode()).digest() for source in scripts)
    template = environment().get_template("page.html")
    return template.render(
        title=title,
        body=body,
        stylesheet=sheet,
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
    # An id's specificity, with no id, so that a notebook's own rules for tables lose to ours.
    return Markup(_minified((*_ALL_PARTS, *styles)).replace("&", ".limette:not(#_)"))


@cache
def _minified(styles: tuple[str, ...]) -> str:
    """The usual sheet and these, with `&` still standing for the root."""
    sheets = map(environment().get_template, ("explanation.css", *styles))
    css = "".join(sheet.render(slots=range(chart.MAX_BARS)) for sheet in sheets)
    css = re.sub(r"\s+", " ", re.sub(r"/\*.*?\*/", "", css, flags=re.DOTALL))
    return re.sub(r" ?([{};,]) ?|(:) ", r"\1\2", css).replace(";}", "}").strip()


def fragment(explanation: Explanation) -> Markup:
    """One explanation, without styles or script, to stand under an `<h2>`."""
    return _fragment(explanation, lead_tag="p", level=3)


def _fragment(explanation: Explanation, *, lead_tag: str, level: int) -> Markup:
    """`lead_tag` is the opening sentence's, and `level` that of the sections' headings."""
    layout, drawn = layout_of(explanation), chart.bars(explanation)
    steps, views, sections = layout.steps(drawn), layout.views(drawn), layout.sections()
    linked = [] if explanation.instance.is_withheld else layout.linked(drawn)
    slots = {position: slot for slot, position in enumerate(linked)}
    up, down = wording.directions(explanation)
    names = [up, *(bar.item.description for bar in drawn)]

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
            views=views,
            sections=sections,
            all_warnings=[*explanation.warnings, *(w for own in sections for w in own.warnings)],
            is_linked=lambda item: any(at in slots for at in item.features),
            language=language_within(" ".join([*(view.own_words() for view in views), *names])),
            up=up,
            down=down,
            lead_tag=lead_tag,
            level=level,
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
    templates.globals.update(palette=palette, trust=trust, split_warning=split_warning)
    templates.tests.update(advising=lambda warning: bool(split_warning(warning)[1]))
    templates.filters.update(
        cell=formats.cell,
        short=formats.short,
        typeset=formats.typeset,
        visible=formats.visible,
        percent=lambda share: f"{round(share * 100, 1):g}%",
        tint=_tint,
        lang=_lang,
        marked=_marked,
    )
    return templates


@jinja2.pass_context
def _lang(context: Context, text: str) -> Markup:
    """The attribute for an element that holds this text, if it needs one."""
    code = language_of(text, context.get("language"))
    return Markup(' lang="{}"').format(code) if code else Markup()


@jinja2.pass_context
def _marked(context: Context, text: str) -> Markup:
    """English words, in which each of a user's names that needs it has its language."""
    pieces = RUN.split(text)  # Every second one is such a name.
    pieces[1::2] = (
        Markup("<span{}>{}</span>").format(_lang(context, own), own) for own in pieces[1::2]
    )
    return Markup().join(pieces)


def _tint(bar: chart.Bar) -> str:
    red, green, blue = palette.channels(palette.sign_colour(bar.item.weight))
    return f"rgba({red},{green},{blue},{palette.shade(bar.strength):.2f})"
