"""What the small results beside an explanation share: they print, display, save and load."""

from typing import Any, ClassVar, Self

from limette.explanation.files import FilePath


class Finding:
    """A frozen dataclass of plain data, whose every view is one section.

    Attributes:
        kind: Its name in JSON, and in the tables of `json_findings.py` and `render/sections/`.
    """

    __slots__ = ()
    kind: ClassVar[str]

    def to_dict(self) -> dict[str, Any]:
        """The JSON form as plain data."""
        from limette.explanation.json_findings import to_dict

        return to_dict(self)

    def to_html(self) -> str:
        """One self-contained page, with no script and no network request."""
        from limette.render.findings import to_html

        return to_html(self)

    def save(self, path: FilePath) -> None:
        """Write a page (`.html`), or data that `limette.load` reads back (`.json`)."""
        from limette.render.findings import save

        save(self, path)

    def _repr_html_(self) -> str:
        from limette.render.findings import to_embedded_html

        return to_embedded_html(self)

    def __str__(self) -> str:
        from limette.render.findings import to_text

        return to_text(self)

    def _to_fields(self) -> dict[str, Any]:
        """Its JSON fields. Override this and the next where some are not plain data."""
        import msgspec

        fields: dict[str, Any] = msgspec.to_builtins(self)
        return fields

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> Self:
        """Raises `ValueError` or `msgspec.ValidationError` for those that are damaged."""
        import msgspec

        return msgspec.convert(fields, cls)
