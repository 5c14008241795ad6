"""Read Parquet, with each value converted to one that JSON can hold."""

import base64
import math
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from namesake.errors import InputError
from namesake.reading import limits
from namesake.reading.rows import Row

_BATCH_ROWS = 512


def parquet_rows(data: bytes, source: str) -> list[Row]:
    records: list[dict[str, Any]] = []
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        limits.check_row_count(source, file.metadata.num_rows)
        groups = (file.metadata.row_group(index) for index in range(file.num_row_groups))
        limits.check_unpacked_size(source, sum(group.total_byte_size for group in groups))
        columns = file.schema_arrow.names
        if len(set(columns)) < len(columns):
            raise InputError(source, "has two columns of the same name; rename or delete one")
        size = 0
        # Repeated values are stored once, so the declared size can be far below the real one.
        for batch in file.iter_batches(_BATCH_ROWS):
            size += batch.nbytes
            limits.check_unpacked_size(source, size)
            records += batch.to_pylist()
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(source, f"is a cut-off or damaged Parquet file ({error})") from error
    return [Row(source, f"row {n}", _json_value(record)) for n, record in enumerate(records, 1)]


def _json_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _json_value(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_json_value(inner) for inner in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, bytes):
        try:
            return value.decode("utf-8")  # some writers store text without marking it as such
        except UnicodeDecodeError:
            return {"base64": base64.b64encode(value).decode("ascii")}
    return value if value is None or isinstance(value, str | int | float) else str(value)
