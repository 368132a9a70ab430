# The product with its PostgreSQL and Dask extras. compose.yaml runs it; see docs/team.md.
FROM python:3.11-slim

WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY subtype_assets subtype_assets
RUN pip install --no-cache-dir ".[postgres,dask]"

# The lake is a mounted folder, so the container runs as its owner, who has no home here.
ENV SUBTYPE_LAKE=/lake HOME=/tmp USER=subtype \
    NUMBA_CACHE_DIR=/tmp/numba
USER 1000:1000
WORKDIR /lake
CMD ["subtype", "--help"]
