"""Simulated files in each service's format."""

import io
import random
import tarfile

from subtype_assets_tests.ingest.remote.servers import gzipped

GENES = {f"ENSG{number:011}.3": f"GENE{number}" for number in range(1, 31)}
SYMBOLS = tuple(GENES.values())


def table(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows).encode()


def counts(seed):
    draw = random.Random(seed)
    return [draw.randrange(5, 5000) for _ in GENES]


def matrix(samples, seed=0, corner="gene", rows=SYMBOLS, convert=int):
    """Column j holds `counts(seed * 1000 + j)`."""
    columns = [map(convert, counts(seed * 1000 + j)) for j in range(len(samples))]
    return table([corner, *samples], *zip(rows, *columns, strict=True))


def star_counts(seed):
    header = "gene_id gene_name gene_type unstranded stranded_first stranded_second "
    header += "tpm_unstranded fpkm_unstranded fpkm_uq_unstranded"
    summaries = ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")
    values = counts(seed)
    return table(
        ["# gene-model: GENCODE v36"],
        header.split(),
        *([name, "", "", 9, 9, 9, "", "", ""] for name in summaries),
        *(
            [
                gene,
                symbol,
                "protein_coding",
                n,
                n // 2,
                n // 2,
                round(n * 1e6 / sum(values), 4),
                1,
                1,
            ]
            for (gene, symbol), n in zip(GENES.items(), values, strict=True)
        ),
    )


def maf(sample, genes):
    return table(
        ["#version gdc-1.0.0"],
        ["Hugo_Symbol", "Variant_Classification", "Tumor_Sample_Barcode"],
        *([gene, "Missense_Mutation", sample] for gene in genes),
    )


def series_matrix(platform, has_values=True, lines=(), convert=lambda n: 4 + n / 500):
    samples = [f'"GSM{number}"' for number in range(1, 7)]
    probes = [f'"{number}_at"' for number in range(1, len(GENES) + 1)]
    values = matrix(samples, corner='"ID_REF"', rows=probes, convert=convert)
    return gzipped(
        table(
            ["!Series_last_update_date", '"Mar 25 2019"'],
            [],
            ["!Sample_geo_accession", *samples],
            ["!Sample_characteristics_ch1", *['"sex: female"', '"sex: male"'] * 3],
            *lines,
            ["!Sample_platform_id", *[f'"{platform}"'] * 6],
            ["!series_matrix_table_begin"],
        )
        + (values if has_values else table(['"ID_REF"', *samples]))
        + b"!series_matrix_table_end\n"
    )


def platform_table(symbol_column):
    return table(
        ["^PLATFORM = GPL570"],
        *([f"!Platform_sample_id = GSM{number}"] for number in range(15_000)),
        ["!platform_table_begin"],
        ["ID", symbol_column],
        *([f"{number}_at", symbol] for number, symbol in enumerate(GENES.values(), 1)),
        ["!platform_table_end"],
    )


def archive(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, body in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(body)
            tar.addfile(member, io.BytesIO(body))
    return gzipped(packed.getvalue())


def snapshot(folder):
    """Each file's identity, time and bytes, to show that nothing was rewritten."""
    return {
        path: (path.stat().st_ino, path.stat().st_mtime_ns, path.read_bytes())
        for path in folder.rglob("*")
        if path.is_file() and path.suffix != ".lock"
    }
