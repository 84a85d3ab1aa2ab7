"""What a person has chosen in an asset's `.import` file."""

import re

# The editor works these out from the asset's path and the platform, whenever it imports.
_DERIVED = re.compile(
    rb"^(?:(?:path(?:\.\w+)?|files|source_file|dest_files|valid)=.*|metadata=\{(?s:.*?)^\})$",
    re.MULTILINE,
)


def import_choices(content: bytes) -> list[bytes]:
    head, _, parameters = content.replace(b"\r\n", b"\n").partition(b"\n[params]")
    return [line for line in (_DERIVED.sub(b"", head) + parameters).splitlines() if line]
