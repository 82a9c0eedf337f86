"""What people write in a cell besides a plain number. The patterns suit both Python's and Arrow's engines."""

BLANK = ("", ".", "-", "\N{EN DASH}", "\N{EM DASH}")
MISSING = ("NA", "na", "N/A", "n/a", "#N/A", "#NV", "#N/D", "NaN", "nan", "NAN", "NULL", "null", "<NA>", "?")
UNCALCULATED = "#UNCALCULATED!"  # our stand-in for a workbook's formula that has no result
# #DIV/0!, #NAME? and the rest, in any language, and LibreOffice's Err:502.
FORMULA_ERROR = "^(?:#[^ !?]{2,16}[!?]|Err:[0-9]{3})$"

# Anything that is a number under some convention for decimals and thousands.
NUMBER_LIKE = "^[-+\N{MINUS SIGN}]?[.,]?[0-9][0-9.,' ]*(?:[eE][-+]?[0-9]+)? ?%?$"
_BELOW_DETECTION = (
    r"^(?i:[<>≤≥]=? ?(?:[0-9.,]+|lo[dq]|dl)|n\.? ?d\.?|b\.?d\.?l?\.?|tr\.?|trace"
    "|not (?:detected|measured)|below (?:lo[dq]|dl|detection.*))$"
)
_WITH_SPREAD = r"^-?[0-9.,]+ ?(?:±|\+/-) ?[0-9.,]+$"
NUMBER_WITH_UNIT = r"^[$€£]?-?[0-9][0-9.,]*(?: [^0-9 ]{1,5}|°[CF]?|mm|cm|km|kg|mg)?$"
MEANT_AS_NUMBER = "|".join([NUMBER_LIKE, NUMBER_WITH_UNIT, _BELOW_DETECTION, _WITH_SPREAD, FORMULA_ERROR])

# Percentages are the middles of the classes; the classes without a range of cover get customary small values.
COVER_SCALES: dict[str, dict[str, float]] = {
    "braun-blanquet": {
        **{"r": 0.1, "+": 0.5, "1": 2.5, "2m": 4, "2a": 8.75, "2b": 18.75},
        **{"2": 15, "3": 37.5, "4": 62.5, "5": 87.5},
    },
    "van-der-maarel": {"r": 1, "+": 2, "1": 3, "2m": 4, "2a": 5, "2": 5, "2b": 6, "3": 7, "4": 8, "5": 9},
    "domin": {"+": 0.1, "1": 0.5, "2": 1.5, "3": 3, "4": 7, "5": 18, "6": 29.5, "7": 42, "8": 63, "9": 83, "10": 95.5},
}
COVER_CODES = ("r", "+", "2m", "2a", "2b")
