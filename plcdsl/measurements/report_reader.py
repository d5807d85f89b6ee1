"""Any report of a modem."""

from itertools import islice

from plcdsl.measurements.datafile import DataFile
from plcdsl.measurements.rate_lists import is_rate_list, read_rate_list
from plcdsl.measurements.report_tables import has_report_header, read_report_table
from plcdsl.measurements.reports import ModemReport
from plcdsl.measurements.tone_maps import is_tone_map, read_tone_map

_OPENING_LINES = 200


def is_report(file: DataFile) -> bool:
    """By the first lines of its sheets."""
    sheets = (lines for _, lines in file.sheets()) if file.is_workbook else [file.lines()]
    lines = [line[:1000].rstrip() for sheet in sheets for _, line in islice(sheet, _OPENING_LINES)]
    return is_tone_map(lines) or is_rate_list(lines) or has_report_header(lines)


def read_report(file: DataFile, format: str | None = None, frequency_unit: str | None = None) -> ModemReport:
    """A tool's own output, or else a table."""
    printed = None if file.naming.columns else read_tone_map(file, format) or read_rate_list(file)
    return printed or read_report_table(file, frequency_unit)
