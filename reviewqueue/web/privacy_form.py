"""An inbox's settings for personal data, as a form."""

from django import forms
from django.http import QueryDict

from reviewqueue.masking.detection import Pattern
from reviewqueue.privacy.settings import Settings

KIND_LABELS = {
    "email": "Email addresses",
    "phone": "Phone numbers",
    "card": "Card numbers",
    "iban": "IBANs",
}


class PrivacyForm(forms.Form):
    mask = forms.MultipleChoiceField(
        required=False, choices=list(KIND_LABELS.items()), widget=forms.CheckboxSelectMultiple
    )
    phone_country = forms.CharField(
        required=False,
        label="Country of local phone numbers",
        widget=forms.TextInput({"class": "narrow"}),
        help_text="Two letters, such as GB or IN. Numbers that start with + are always found.",
    )
    patterns = forms.CharField(
        required=False,
        label="Your own patterns",
        widget=forms.Textarea({"class": "code", "rows": 4, "spellcheck": "false"}),
        help_text=r"One on each line: a name, a colon and a regular expression, as in "
        r"passport: \b[A-Z]\d{7}\b",
    )
    allow_reveal = forms.BooleanField(
        required=False,
        label="Those who can decide an item may reveal it",
        help_text="Each reveal is recorded. Auditors can never reveal.",
    )
    retention_days = forms.IntegerField(
        required=False,
        label="Days to keep a finished item",
        widget=forms.NumberInput({"class": "narrow"}),
        help_text="After that, its contents are erased for good. This includes items that are "
        "already older. Who decided, and when, is kept. Leave it empty to keep items for ever.",
    )

    def __init__(self, posted: QueryDict | None, current: Settings, *, editable: bool) -> None:
        lines = "\n".join(f"{each.name}: {each.pattern}" for each in current.patterns)
        initial = vars(current) | {"patterns": lines}
        super().__init__(posted, initial=initial, label_suffix="")
        for field in self.fields.values():
            field.disabled = not editable

    def clean_mask(self) -> tuple[str, ...]:
        return tuple(self.cleaned_data["mask"])

    def clean_patterns(self) -> tuple[Pattern, ...]:
        lines = [line for line in self.cleaned_data["patterns"].splitlines() if line.strip()]
        pairs = [line.partition(":") for line in lines]
        if not all(colon for _, colon, _ in pairs):
            raise forms.ValidationError("Start each line with a name and a colon.")
        return tuple(Pattern(name.strip(), pattern.strip()) for name, _, pattern in pairs)

    def settings(self) -> Settings:
        return Settings(**self.cleaned_data)
