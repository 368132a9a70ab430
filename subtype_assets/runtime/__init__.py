"""What running a lake needs beside Dagster. An idle run and Dask's workers import only this."""
