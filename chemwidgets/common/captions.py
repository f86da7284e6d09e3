"""What a figure or a table must say of itself to be read alone."""

import re
from dataclasses import dataclass, replace

_LONGEST_PART = 50
_FILE_ENDING = re.compile(r"(?i)(?:\.[a-z][a-z0-9]{1,3})?(?:\.gz)?$")


@dataclass(frozen=True)
class Caption:
    """`data` names the file or the example, and `response` what was modelled, with its scale and unit.

    `held` is what was fixed, such as 'solvent = THF', and `details` is the rest, such as '95% confidence limits'.
    """

    data: str = ""
    response: str = ""
    held: tuple[str, ...] = ()
    details: tuple[str, ...] = ()

    def holding(self, *held: str) -> "Caption":
        return replace(self, held=(*self.held, *held))

    def adding(self, *details: str) -> "Caption":
        return replace(self, details=(*self.details, *details))

    @property
    def lines(self) -> list[str]:
        parts = {"Data": self.data, "Response": self.response, "Held at": ", ".join(self.held)}
        return [f"{name}: {text}" for name, text in parts.items() if text] + list(self.details)

    @property
    def text(self) -> str:
        return " ".join(f"{line.removesuffix('.')}." for line in self.lines)

    def file_name(self, title: str, ending: str) -> str:
        """Such as 'runs_log-yield_contour_solvent-thf.png'."""
        parts = _FILE_ENDING.sub("", self.data), self.response, title, " ".join(self.held)
        slugs = ("-".join(re.findall(r"[^\W_]+(?:\.\d+)?", part.casefold()))[:_LONGEST_PART] for part in parts)
        stem = "_".join(dict.fromkeys(slug.rstrip("-") for slug in slugs if slug)) or "figure"
        return f"{stem.encode()[:200].decode(errors='ignore')}.{ending}"  # file systems count bytes
