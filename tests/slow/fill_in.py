"""Type results into a run sheet in LibreOffice, sort its rows and save it, as a person would.

It runs in the Python that has LibreOffice's `uno`: fill_in.py PIPE SHEET COLUMN CELLS_AS_JSON COPY...
"""

import json
import sys
import time
from contextlib import suppress
from pathlib import Path

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.table import TableSortField

FILTERS = {".xlsx": "Calc MS Excel 2007 XML", ".ods": "calc8"}


def desktop_at(pipe):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
    while True:
        with suppress(NoConnectException):
            office = resolver.resolve(f"uno:pipe,name={pipe};urp;StarOffice.ComponentContext")
            return office.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", office)
        time.sleep(0.2)


def properties(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


def fill_in(pipe, source, heading, cells, *copies):
    desktop = desktop_at(pipe)
    document = desktop.loadComponentFromURL(Path(source).as_uri(), "_blank", 0, properties(Hidden=True))
    sheet = document.Sheets.getByIndex(0)
    used = sheet.createCursor()
    used.gotoEndOfUsedArea(True)
    top, headings = next((at, row) for at, row in enumerate(used.getDataArray()) if heading in row)
    column = headings.index(heading)
    for row, typed in enumerate(json.loads(cells), start=top + 1):
        cell = sheet.getCellByPosition(column, row)
        cell.FormulaLocal = typed
        assert cell.Value, f"LibreOffice did not take {typed!r} for a number"
    by_result = uno.Any("[]com.sun.star.table.TableSortField", (TableSortField(Field=column, IsAscending=True),))
    table = sheet.getCellRangeByPosition(0, top, len(headings) - 1, row)
    table.sort(properties(SortFields=by_result, ContainsHeader=True))
    for copy in map(Path, copies):
        document.storeToURL(copy.as_uri(), properties(FilterName=FILTERS[copy.suffix]))
    document.close(True)
    desktop.terminate()


if __name__ == "__main__":
    fill_in(*sys.argv[1:])
