"""Stata and SPSS files, with their value labels and declared missing values."""

import io
import re

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.files import File
from chemwidgets.common.tables.annotations import annotate
from chemwidgets.common.tables.cells import narrowed
from chemwidgets.common.tables.grid import check_size
from chemwidgets.common.tables.origin import spell, with_origin

_STATA = re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01[\x00\x01]")
_SPSS = re.compile(rb"\$FL[23]")


def is_labelled_file(file: File) -> bool:
    return bool(_STATA.match(file.content) or _SPSS.match(file.content))


def read_labelled_file(file: File) -> pd.DataFrame:
    """A column whose every value has a label becomes a categorical of the labels, with its codes in `attrs`."""
    import pyreadstat

    program, read = ("SPSS", pyreadstat.read_sav) if _SPSS.match(file.content) else ("Stata", pyreadstat.read_dta)
    try:
        declared = read(io.BytesIO(file.content), metadataonly=True, user_missing=True)[1]
        check_size(file.name, declared.number_rows or 0, declared.number_columns or 0)
        table, about = read(io.BytesIO(file.content))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"{file.name} is a damaged {program} file ({error}). Save it again.") from error
    columns, codes = {}, {}
    for name, column in pd.DataFrame(table).infer_objects().items():
        labels = about.variable_value_labels.get(str(name), {})
        present = sorted(column.dropna().unique().tolist())
        if present and all(code in labels for code in present):
            words = [labels[code] for code in present]
            distinct = [
                word if words.count(word) == 1 else f"{word} ({spell(code)})"
                for word, code in zip(words, present, strict=True)
            ]
            columns[name] = pd.Series(
                pd.Categorical(column, present).rename_categories(dict(zip(present, distinct, strict=True)))
            )
            if column.dtype.kind in "iuf":
                codes[name] = dict(zip(distinct, present, strict=True))
        elif column.dtype.kind == "f":
            columns[name] = pd.Series(narrowed(column.to_numpy()))
        else:
            columns[name] = column.mask(column == "")
    table = pd.DataFrame(columns)
    table.attrs["codes"] = codes
    with_gaps = listing(map(repr, declared.missing_ranges))
    notes = [f"The values that {program} declares missing are gaps in {with_gaps}."] if with_gaps else []
    return with_origin(annotate(table, notes=notes), file.name, np.arange(1, len(table) + 1), {})
