"""Writes the binary test files with the libraries that it imports. Run it in this folder."""

import datetime as dt
from decimal import Decimal

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter


def write_parquet() -> None:
    days = [dt.datetime(2024, 1, 31), dt.datetime(1969, 12, 31, 12, 30), dt.datetime(2024, 2, 29)]
    decimals = [Decimal("1.25"), Decimal("-0.05"), Decimal("0")]
    columns = {
        "double": pa.array([0.1, -2e300, float("inf")]),
        "float": pa.array([0.5, -2, 3], pa.float32()),
        "half": pa.array(np.array([0.5, -2, 2**-24], np.float16)),
        "bool": pa.array([True, False, True]),
        "nulls": pa.array([1, None, 3]),
        "nan": pa.array([1, float("nan"), 3]),
        "void": pa.nulls(3),
        "text": pa.array(["a", "b", "a"]),
        "category": pa.array(["a", "b", "a"]).dictionary_encode(),
        "digits": pa.array(["1", "2.5", "3"]),
        "list": pa.array([[1], [], [2, 3]]),
        "struct": pa.array([{"a": 1, "b": 2}] * 3),
        "date": pa.array([d.date() for d in days]),
    }
    for bits in 8, 16, 32, 64:
        columns[f"int{bits}"] = pa.array([-(2 ** (bits - 1)), 0, 7], f"int{bits}")
        columns[f"uint{bits}"] = pa.array([2**bits - 1, 0, 7], f"uint{bits}")
    for digits in 5, 15, 30:
        columns[f"decimal{digits}"] = pa.array(decimals, pa.decimal128(digits, 2))
    for unit in "ms", "us", "ns":
        columns[unit] = pa.array(days, pa.timestamp(unit))
    table = pa.table(columns)
    pq.write_table(table, "new.parquet", row_group_size=2, store_schema=False, compression="zstd",
                   data_page_version="2.0", use_dictionary=False, store_decimal_as_integer=True)
    pq.write_table(table, "old.parquet", row_group_size=2, store_schema=False, use_deprecated_int96_timestamps=True)


def write_workbooks() -> None:
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Data"
    for row in [
        ["Trial 4"],
        [],
        [None, "X", "text", "date", "error", "formula", "bool", "gap", "digits"],
        [None, 0.1234567890123456, "a", dt.date(2024, 1, 31), 1, 1, True, 1, "1"],
        [],
        [None, 1234.5, "b", dt.datetime(2024, 2, 1, 12, 30), "#DIV/0!", "=1+1", False, None, " 2.5 "],
        [None, -3e-20, "a", dt.date(2024, 2, 29), 4, 4, True, 4, 3, "a note"],
    ]:
        sheet.append(row)
    sheet["B4"].number_format = "0%"
    sheet["B6"].number_format = '#,##0 "days"'
    book.create_sheet("Empty")
    book.save("one.xlsx")
    other = book.create_sheet("Other")
    for row in [["x"], [1], [], [2]]:
        other.append(row)
    book.save("two.xlsx")


def write_durations() -> None:
    spans = [dt.timedelta(hours=36), dt.timedelta(hours=6), dt.timedelta(days=400)]
    frame = pd.DataFrame({unit: pd.Series(spans).astype(f"timedelta64[{unit}]") for unit in ("s", "ms", "us", "ns")})
    frame.assign(count=[1, 2, 4], code=["NA", "NaN", "1"], gap=["NA", None, "ZA"]).to_parquet("pandas.parquet")
    frame.to_parquet("fastparquet.parquet", engine="fastparquet")
    pl.DataFrame({"struct": [{"a": 1, "b": 2}] * 3, "us": spans, "count": [1, 2, 4]}).write_parquet("polars.parquet")
    duckdb.sql("""copy (from (values (interval 36 hour, interval 1 day), (interval 6 hour, interval 1 month),
               (interval 400 day, null)) t(span, months)) to 'intervals.parquet'""")


def write_deltas() -> None:
    """Row i holds i cubed times a large odd number, modulo the type's range."""
    duckdb.sql("""copy (select (h % 4294967296 - 2147483648)::int as int32, (h % 4294967296)::uinteger as uint32,
               case when i % 7 != 3 then int32 end as gaps, (h % 2305843009213693952)::bigint as int61,
               (h % 18446744073709551616 - 9223372036854775808)::bigint as int64
               from (select i, (i*i*i)::hugeint * 11400714819323198485 as h from range(150) t(i)))
               to 'deltas.parquet' (parquet_version v2)""")


def write_xlsxwriter() -> None:
    with xlsxwriter.Workbook("xlsxwriter.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["formula", "given", "array", "spilled", "zero", "hours", "minutes", "time"])
        for row, days in enumerate([1.5, 0.25, 400], 1):
            sheet.write_formula(row, 0, "=1+1")
            sheet.write_formula(row, 1, f"={row}*2", None, row * 2)
            sheet.write_number(row, 4, 0)
            for column, shown in enumerate(["[h]:mm", "mm:ss", "hh:mm"], 5):
                sheet.write_number(row, column, days, book.add_format({"num_format": shown}))
        sheet.write_array_formula("C2:D4", "{=F2:G4}")
    pl.DataFrame({"x": [1.5, 2, 7]}).write_excel("totals.xlsx", column_totals=True, position="B2")


write_parquet()
write_workbooks()
write_durations()
write_deltas()
write_xlsxwriter()
