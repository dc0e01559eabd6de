"""Text that may hold personal data, in a type that cannot be shown by accident."""

from typing import NoReturn


class UnmaskedError(TypeError):
    def __init__(self) -> None:
        super().__init__("This text is not masked. Show it with Masks.show(), or say .real().")


class Unmasked:
    """It is no str, so a template, a format string or a JSON encoder that is given one fails."""

    __slots__ = ("_text",)

    def __init__(self, text: str) -> None:
        self._text = text

    def real(self) -> str:
        """To store, send or judge. Show it only to someone who has revealed it, on the record."""
        return self._text

    real.alters_data = True  # type: ignore[attr-defined]  # So no template can call it.

    def __str__(self) -> NoReturn:
        raise UnmaskedError

    def __repr__(self) -> str:
        return f"<Unmasked, {len(self._text)} characters>"

    def __bool__(self) -> bool:
        return bool(self._text)

    def __contains__(self, part: str) -> bool:
        return part in self._text

    def __eq__(self, other: object) -> bool:
        return self._text == (other._text if isinstance(other, Unmasked) else other)

    def __hash__(self) -> int:
        return hash(self._text)
