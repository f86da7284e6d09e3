"""The gas and the temperature of an isotherm, where only a title above its table gives them."""

import re
from typing import NamedTuple

import pandas as pd

from chemwidgets.adsorption.io.gases import formula
from chemwidgets.common.tables import notes_of, read_quantity
from chemwidgets.common.tables.layout import titles_in

_TEMPERATURE = re.compile(r"(?<![\w.,-])-?\d+(?:\.\d+)?\s*(?:°\s*[CF]|K)\b")
_PREPARATION = re.compile(r"(?i)degas|outgas|activat(?!ed carbon)|dri|dry|calcin|treat|purg|regen|synth|under")
_ALSO_WORDS = {"co", "no", "he"}  # as in Co-MOF-74 and "sample no 3"


class Title(NamedTuple):
    gas: str
    temperature: float  # K


def read_title(table: pd.DataFrame) -> Title | None:
    """From a line such as '40 °C CO2', with one gas and one temperature and no word of how the sample was prepared."""
    found = set()
    for line in titles_in(notes_of(table)):
        gases = [word for word in re.findall(r"\w+", line) if formula(word) and word.lower() not in _ALSO_WORDS]
        temperatures = _TEMPERATURE.findall(line)
        if len(gases) == len(temperatures) == 1 and not _PREPARATION.search(line):
            found.add(Title(gases[0], read_quantity(temperatures[0], "K")))
    return found.pop() if len(found) == 1 else None
