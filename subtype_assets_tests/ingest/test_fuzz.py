"""Generated and damaged files: each is read whole, or refused with a message.

SUBTYPE_FUZZ_DRAWS sets the number of files of each kind.
"""

import csv
import gzip
import io
import os
import random
from contextlib import suppress

import pytest

from subtype_assets.errors import InputError
from subtype_assets.ingest import files
from subtype_assets.ingest.files import File, open_path
from subtype_assets.ingest.gene_sets import read_gene_list, read_gene_sets
from subtype_assets.ingest.matrix_files import open_matrix
from subtype_assets.ingest.table_files import read_cells, read_table
from subtype_assets_tests.ingest.reading import CLINICAL, COUNTS, Cohort
from subtype_assets_tests.ingest.test_files import STUDY, pack

DRAWS = range(int(os.environ.get("SUBTYPE_FUZZ_DRAWS", 60)))
SEEDS = [
    COUNTS,
    CLINICAL,
    "#1.2\n2\t2\nName\tDescription\tS1\tS2\nEGFR\ta\t1\t2\nKRAS\tb\t0\t4\n",
    '!Series_title\t"x"\n!Sample_geo_accession\t"GSM1"\t"GSM2"\n!Sample_characteristics_ch1\t"a: 1"'
    '\t"a: 2"\n!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\n"1_at"\t1\t2\n',
    "Name\tLength\tTPM\tNumReads\nEGFR\t9\t1.5\t3\nKRAS\t8\t2.5\t4\n",
    "ID\tchrom\tstart\tend\tseg.mean\nS1\t1\t5\t90\t0.5\nS2\t2\t7\t80\t-1\n",
]
SCRAPS = [*(bytes([c]) for c in b'\t\n\r,;|" #!.-0e\0\x1e\xff\xc3'), b"\xef\xbb\xbf", b"9" * 30]
READERS = [read_table, read_gene_sets, read_gene_list, lambda path: open_matrix(open_path(path))]


def damaged(content, rng):
    for _ in range(rng.randint(1, 5)):
        at, lost = rng.randrange(len(content) + 1), rng.choice([0, 0, 1, 3, 12, 200])
        content = (
            content[:at] + rng.choice(SCRAPS) * rng.choice([0, 1, 1, 3]) + content[at + lost :]
        )
    return content


def test_damaged_text_gives_no_traceback(tmp_path):
    for draw in DRAWS:
        rng = random.Random(draw)
        (tmp_path / "t.txt").write_bytes(damaged(rng.choice(SEEDS).encode(), rng))
        for read in READERS:
            with suppress(InputError):
                read(tmp_path / "t.txt")


def test_whatever_pythons_csv_writes_is_read_back_across_blocks(monkeypatch):
    monkeypatch.setattr(files, "_TEXT_BLOCK", 61)
    for draw in DRAWS:
        rng = random.Random(draw)
        marks = ["a", "é", "7", " b", ", ", "; ", '"', "'", "\n", "#"]
        rows = [
            [f"P{n}", str(n), *(f"x{''.join(rng.choices(marks, k=2))}y" for _ in range(3))]
            for n in range(rng.randint(3, 50))
        ]
        written = io.StringIO()
        quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
        writer = csv.writer(written, delimiter=rng.choice(",;\t"), quoting=quoting)
        writer.writerows([["id", "n", "a", "b", "c"], *rows])
        content = written.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
        assert read_cells(File.holding(content, "t", "t.csv")).values.tolist() == rows, draw


@pytest.mark.parametrize("name", ["study.tar.gz", "study.zip", "m.csv.gz"])
def test_a_damaged_archive_gives_the_true_values_or_a_refusal(tmp_path, name):
    path = tmp_path / name
    if name.startswith("study"):
        pack(path, STUDY)
    else:
        path.write_bytes(gzip.compress(COUNTS.encode()))
    cohort = Cohort(tmp_path, view={"path": name, "scale": "tpm"})
    whole, expected = path.read_bytes(), cohort.matrix()
    for draw in DRAWS:
        rng = random.Random(draw)
        flipped = bytearray(whole)
        flipped[rng.randrange(len(whole))] ^= 1 << rng.randrange(8)
        path.write_bytes(flipped if draw % 3 else damaged(whole, rng))
        with suppress(InputError):
            assert cohort.matrix().equals(expected), draw


class Endless(io.RawIOBase):
    """`start`, and then `filler` for ever."""

    def __init__(self, start, filler):
        self.start, self.filler, self.place = start, filler, 0

    def readable(self):
        return True

    def seekable(self):
        return True

    def seek(self, place, whence=0):
        self.place = place + self.place * whence
        return self.place

    def readinto(self, buffer):
        assert self.place < 200_000_000, "read far past the limit"
        size = len(buffer)
        chunk = (self.start[self.place :] + self.filler * (size // len(self.filler) + 1))[:size]
        buffer[:] = chunk
        self.place += size
        return size


@pytest.mark.parametrize(
    ("start", "filler"),
    [(b"", b"a"), (b"", b"\n"), *((COUNTS.encode(), end) for end in (b",1", b" \t\r\n", b",,,\n"))],
)
def test_an_endless_line_and_endless_blank_lines_are_refused(start, filler):
    file = File("t.csv", 10**7, lambda: io.BufferedReader(Endless(start, filler)), "t.csv")
    for read in (open_matrix, File.lines):
        with pytest.raises(InputError, match=r"too long|blank lines"):
            read(file)
