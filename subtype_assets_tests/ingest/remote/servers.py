"""Loopback stand-ins for GDC, cBioPortal's archives, Xena and GEO, serving simulated data.

with Services() as services:
    os.environ.update(services.environment)
    services.gdc.add_patient("TCGA-LUAD", "TCGA-05-0001", counts=..., maf=...)
    services.files["/cbioportal/study.tar.gz"] = ...
    services.fail("/gdc/data/", "cut", 429)
"""

import gzip
import hashlib
import json
import re
import threading
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote_plus, urlsplit


@dataclass
class Request:
    path: str
    headers: dict
    status: int = 0
    sent: int = 0


class GDC:
    """The search endpoints, as the API's user guide describes them."""

    def __init__(self, files):
        self.bodies = files
        self.release = "Data Release 45.0 - December 04, 2025"
        self.records = {"files": [], "cases": []}
        self.warnings = {}

    def add_patient(self, project, patient, counts, maf=None, organoid=None, **clinical):
        case = {"case_id": _uuid(patient), "submitter_id": patient}
        self.records["cases"].append(case | {"project": {"project_id": project}} | clinical)
        case["project"] = {"project_id": project}
        tumour, normal = _sample(f"{patient}-01A"), _sample(f"{patient}-10A")
        name = f"{_uuid(patient + 'rna')}.rna_seq.augmented_star_gene_counts.tsv"
        kind = "Gene Expression Quantification", "STAR - Counts"
        self.add_file(name, counts, *kind, case | {"samples": [tumour]})
        if organoid is not None:
            model = tumour | {"submitter_id": f"{patient}-85A", "specimen_type": "3D Organoid"}
            self.add_file(f"0{name}", organoid, *kind, case | {"samples": [model]})
        if maf is not None:
            name = f"{_uuid(patient + 'dna')}.wxs.aliquot_ensemble_masked.maf.gz"
            kind = "Masked Somatic Mutation", "Aliquot Ensemble Somatic Variant Merging and Masking"
            self.add_file(name, gzipped(maf), *kind, case | {"samples": [normal, tumour]})

    def add_file(self, name, body, data_type, workflow, case, access="open"):
        aliquots = [aliquot_of(sample["submitter_id"]) for sample in case["samples"]]
        self.records["files"].append(
            {
                "file_id": _uuid(name),
                "file_name": name,
                "md5sum": hashlib.md5(body).hexdigest(),
                "file_size": len(body),
                "access": access,
                "data_type": data_type,
                "analysis": {"workflow_type": workflow},
                "cases": [case],
                "associated_entities": [{"entity_submitter_id": name} for name in aliquots],
            }
        )
        if access == "open":
            self.bodies[f"/gdc/data/{_uuid(name)}"] = body

    def search(self, endpoint, query):
        leaves = [leaf["content"] for leaf in query["filters"]["content"]]
        hits = [
            record
            for record in self.records[endpoint]
            if all(set(_values(record, leaf["field"])) & set(leaf["value"]) for leaf in leaves)
        ]
        hits.sort(key=lambda hit: hit[query["sort"].removesuffix(":asc")])
        start, size = query.get("from", 0), query.get("size", 10)
        fields = f"{query['fields']},{query.get('expand', '')}".split(",")
        page = [_select(hit, fields) for hit in hits[start : start + size]]
        pagination = {"count": len(page), "total": len(hits), "size": size, "from": start}
        return {"data": {"hits": page, "pagination": pagination}, "warnings": self.warnings}


class Services(ThreadingHTTPServer):
    """All four services on one port. `files` maps a path to its bytes."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.redirects, self.requests, self.faults = {}, {}, [], []
        self.gdc = GDC(self.files)
        self.takes_ranges = self.gives_etags = True
        self.retry_after, self.modified = "0", None
        self.on_request = lambda request: None
        self.lock = threading.Lock()
        self.environment = {
            "SUBTYPE_GDC_URL": f"{self.url}/gdc",
            "SUBTYPE_CBIOPORTAL_URL": f"{self.url}/cbioportal",
            "SUBTYPE_XENA_URL": f"{self.url}/xena/{{hub}}",
            "SUBTYPE_GEO_URL": f"{self.url}/geo",
            "SUBTYPE_GEO_QUERY_URL": f"{self.url}/geo/query",
            "SUBTYPE_MSIGDB_URL": f"{self.url}/msigdb",
            "SUBTYPE_RETRY_SECONDS": "0",
            "no_proxy": "127.0.0.1",
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def fail(self, prefix, *faults):
        """Spoil the next requests under a path, in turn.

        A fault is a status, "cut", "corrupt", "html", "empty_page", "gzip" or None for no fault.
        """
        self.faults += [(prefix, fault) for fault in faults]

    def asked(self, prefix):
        return [request for request in self.requests if request.path.startswith(prefix)]

    def take_fault(self, path):
        with self.lock:
            for place, (prefix, _) in enumerate(self.faults):
                if path.startswith(prefix):
                    return self.faults.pop(place)[1]
        return None


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        services = self.server
        path = unquote_plus(urlsplit(self.path).path)  # S3 reads a plus sign as a space
        query = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(path, dict(self.headers))
        services.requests.append(request)
        services.on_request(request)
        fault = services.take_fault(path)
        if isinstance(fault, int):
            status, headers, body = fault, {"Retry-After": services.retry_after}, b"{}"
        elif fault == "html":
            status, headers, body = 200, {"Content-Type": "text/html"}, b"<html>Back soon</html>"
        else:
            status, headers, body = self.answer(path, query, fault)
        if fault == "corrupt":
            body = body[:-1] + bytes([body[-1] ^ 1])
        if fault == "gzip":
            headers, body = headers | {"Content-Encoding": "gzip"}, gzipped(body)
        request.status, request.sent = status, len(body) // (2 if fault == "cut" else 1)
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: request.sent])

    do_POST = do_GET

    def answer(self, path, query, fault):
        services = self.server
        if path in services.redirects:
            return 302, {"Location": services.redirects[path]}, b""
        if path == "/gdc/status":
            return 200, {}, json.dumps({"data_release": services.gdc.release}).encode()
        if path in ("/gdc/files", "/gdc/cases"):
            reply = services.gdc.search(path.removeprefix("/gdc/"), json.loads(query))
            if fault == "empty_page":
                reply["data"]["hits"] = []
            return 200, {}, json.dumps(reply).encode()
        if path in services.files:
            return self.file(services.files[path], has_etag=not path.startswith("/gdc/"))
        names = [name.removeprefix(path) for name in services.files if name.startswith(path)]
        if path.endswith("/") and names:
            links = "".join(f'<a href="{name}">{name}</a>\n' for name in names)
            return 200, {"Content-Type": "text/html"}, f"<html><pre>{links}</pre></html>".encode()
        return 403 if path.startswith(("/xena/", "/cbioportal/")) else 404, {}, b"No such file"

    def file(self, body, has_etag):
        etag = f'"{hashlib.md5(body).hexdigest()}"'
        headers = {"ETag": etag} if has_etag and self.server.gives_etags else {}
        if has_etag and self.server.modified:
            headers["Last-Modified"] = self.server.modified
        if self.headers.get("If-None-Match") == etag:
            return 304, headers, b""
        span = re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
        if not (span and self.server.takes_ranges and self.headers.get("If-Range", etag) == etag):
            return 200, headers, body
        if (start := int(span[1])) >= len(body):
            return 416, {"Content-Range": f"bytes */{len(body)}"}, b""
        headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
        return 206, headers, body[start:]

    def log_message(self, *_):
        pass


def gzipped(body):
    return gzip.compress(body, mtime=0)


def aliquot_of(sample):
    """Only TCGA's aliquots extend the id of their sample."""
    return f"{sample}-01R-1107-07" if sample.startswith("TCGA") else f"CPT{_uuid(sample)[:8]}"


def _uuid(name):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def _sample(barcode):
    is_tumour = barcode.endswith("-01A")
    return {
        "submitter_id": barcode,
        "tissue_type": "Tumor" if is_tumour else "Normal",
        "tumor_descriptor": "Primary" if is_tumour else "Not Applicable",
        "specimen_type": "Solid Tissue" if is_tumour else "Peripheral Blood NOS",
    }


def _values(record, field):
    if isinstance(record, list):
        return [value for item in record for value in _values(item, field)]
    head, _, rest = field.partition(".")
    return _values(record[head], rest) if rest else [record[head]]


def _select(record, fields):
    """Only the fields asked for, as the API returns them."""
    if isinstance(record, list):
        return [_select(item, fields) for item in record]
    selected = {key: value for key, value in record.items() if key in fields}
    for key, value in record.items():
        if inner := [f.partition(".")[2] for f in fields if f.startswith(f"{key}.")]:
            selected[key] = _select(value, inner)
    return selected
