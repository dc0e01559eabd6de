"""The words by which text names its answers, or asks for one of a list."""
# ruff: noqa: RUF001

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Vocabulary:
    verdicts: tuple[tuple[str, str], ...]  # Yes, then no.
    toneless: tuple[tuple[str, str], ...]  # Answers for sure, whose meaning is not sure.
    slashed: re.Pattern[str]
    bullet: re.Pattern[str]
    # A list of facts looks just like a list of answers, so the words beside it must ask for one.
    invites: re.Pattern[str]
    alternative: re.Pattern[str]  # After the brackets, it offers an answer that they leave out.


def _pairs(text: str) -> tuple[tuple[str, str], ...]:
    return tuple((each.partition("/")[0], each.partition("/")[2]) for each in text.split())


_WORD = r"""['"`]?\w{1,30}['"`]?"""
_INVITES = (
    r"\b(pick|choose|select|options|choices|which|prefer|(how|what) (would|should|do) (you|i|we)"
    r"|(reply|answer|respond) with)\b(?! whether)"
)

# Only these pairs make a list of answers: "(km/h)" and "(and/or)" do not. Nor does
# "(true/false)", which may mean booleans. A question that this reads takes its buttons alone,
# so a word added here would take the free answer away from clients that send it.
STRICT = Vocabulary(
    _pairs("yes/no y/n approve/reject approve/deny accept/reject approved/rejected confirm/cancel"),
    (),
    re.compile(rf"[(\[] ?({_WORD}(?: ?/ ?{_WORD}){{1,7}}) ?[)\]]"),
    re.compile(r"\s{0,3}[-*•] +\*\*(\w[\w-]{0,39})(?:\*\*:|:\*\*) +(\S.*)"),
    re.compile(_INVITES, re.IGNORECASE),
    re.compile(r"\bor\b", re.IGNORECASE),
)

# With the vowel signs of Arabic, Indic and Thai writing, which are no letters to `re`.
_ANY_WORD = r"""['"`]?[\w\u0300-\u036f\u064b-\u0652\u0900-\u0e7f]{1,30}['"`]?"""

# A question that only this reads keeps a free answer beside its buttons.
WIDE = Vocabulary(
    STRICT.verdicts
    + _pairs(
        "ja/nein ja/nee ja/nej ja/nei oui/non sí/no si/no sì/no sim/não sim/nao tak/nie ano/ne "
        "áno/nie da/ne da/nu igen/nem kyllä/ei evet/hayır ya/tidak có/không да/нет так/ні да/не "
        "ναι/όχι نعم/لا بله/خیر כן/לא हाँ/नहीं हां/नहीं ใช่/ไม่ ใช่/ไม่ใช่ 是/否 はい/いいえ "
        "예/아니오 예/아니요 네/아니오 네/아니요 genehmigen/ablehnen freigeben/ablehnen "
        "bestätigen/abbrechen aprobar/rechazar aceptar/rechazar confirmar/cancelar "
        "aprovar/rejeitar approuver/rejeter approuver/refuser accepter/refuser confirmer/annuler "
        "approva/rifiuta goedkeuren/afwijzen одобрить/отклонить موافقة/رفض 批准/拒绝 批准/拒絕 "
        "同意/拒绝 同意/拒絕 同意/不同意 确认/取消 確認/取消 承認/却下 승인/거부"
    ),
    # One letter is yes in one language, and skip, south or old in another.
    _pairs("j/n s/n o/n д/н"),
    re.compile(rf"[(\[（［【〔]\s?({_ANY_WORD}(?:\s?[/／]\s?{_ANY_WORD}){{1,7}})\s?[)\]）］】〕]"),
    re.compile(r"\s{0,3}[-*•] +\*\*(\w[\w-]{0,39})(?:\*\* ?[:：]|[:：]\*\*) *(\S.*)"),
    re.compile(
        rf"{_INVITES}"
        # An offer of one thing among several. "Would you like me to send this?" is not.
        r"|\b(would you like|do you want|shall i|should i)\b.{0,100}"
        r"\b(an? (specific|particular|different)|(one|any) of (these|the following))\b.{0,100}\?"
        r"|\b(wähle|wählen|welche[nmrs]?|optionen|elige|elija|selecciona|cuál|opciones|choisis"
        r"|choisissez|lequel|laquelle|escolha|opções|scegli|opzioni|kies|выберите|اختر)\b"
        r"|请选择|請選擇|選択して|選んで|선택",
        re.IGNORECASE,
    ),
    re.compile(r"\b(or|oder|ou|oppure|eller|или|أو)\b|或|または|또는", re.IGNORECASE),
)
