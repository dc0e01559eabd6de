"""Forms that take a document either pasted or as a file."""

from django.http import HttpRequest

from reviewqueue.lib.errors import Invalid


def pasted_or_file(request: HttpRequest) -> str | bytes:
    upload, pasted = request.FILES.get("file"), request.POST.get("json", "").lstrip("\ufeff")
    if upload and pasted.strip():
        raise Invalid("There is both a file and pasted text. Give one of the two.")
    if not upload and not pasted.strip():
        raise Invalid("Choose a file, or paste the text.")
    return upload.read() if upload else pasted
