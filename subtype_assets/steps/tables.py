"""The tables that pass between steps. A table that only one step makes is declared beside it."""

from subtype_assets.store.tables import (
    AMOUNT,
    COUNT,
    FLAG,
    GROUP,
    ID,
    NUMBER,
    SHARE,
    TEXT,
    Table,
    one_of,
)

PATIENT = {"cohort": TEXT, "patient": ID}
PATIENT_KEY = ("cohort", "patient")
EVIDENCE = one_of("blind", "independent", "cross_validated", "apparent", "unverified")
ANALYSIS = {"cohort": TEXT, "endpoint": TEXT, "evidence": EVIDENCE}
FEATURE = {
    "view": TEXT,
    "position": COUNT,
    "feature": TEXT,
    "symbol": TEXT.optional,
    "ensembl": TEXT.optional,
    "entrez": TEXT.optional,
    "biotype": TEXT.optional,
    "length": AMOUNT.optional,
}

# A cohort's parts. They do not name their cohort, so the same data always hash the same.
# SQL joins each pair NAME_values and NAME_features into a long view, NAME_matrices.

COHORT_VALUES = Table(
    "cohort_values",
    "A sample, with its values in one view as delivered.",
    {"view": TEXT, "sample": ID},
    key=("sample",),
    is_view=False,
)
COHORT_FEATURES = Table(
    "cohort_features", "A feature of a view.", FEATURE | {"scale": TEXT}, key=("feature",)
)
PROBES = Table(
    "probes",
    "A probe of an array, with the feature that it went into.",
    {"probe": TEXT, "feature": TEXT},
    is_view=False,
)
SAMPLES = Table(
    "samples",
    "A sample, with its patient and type.",
    {"sample": ID, "patient": ID, "sample_type": TEXT, "is_ffpe": FLAG.optional},
    key=("sample",),
    is_open=True,
)
CLINICAL = Table(
    "clinical", "A patient's clinical variables.", {"patient": ID}, key=("patient",), is_open=True
)
ENDPOINTS = Table(
    "endpoints",
    "A patient's time to an event, or to censoring, for one endpoint. Times count from its "
    "landmark, if it has one, and end at its cut-off.",
    {"patient": ID, "endpoint": TEXT, "time_days": AMOUNT, "is_event": FLAG}
    | {"is_competing": FLAG, "entry_days": AMOUNT},
    key=("patient", "endpoint"),
)
RESPONSES = Table(
    "responses",
    "Whether a patient responded, for one binary endpoint.",
    {"patient": ID, "endpoint": TEXT, "is_responder": FLAG},
    key=("patient", "endpoint"),
)
MUTATIONS = Table(
    "mutations",
    "A gene with a non-silent mutation of one class in a sample.",
    {"sample": ID, "patient": ID, "gene": TEXT, "classification": TEXT.optional},
)
SEQUENCED = Table(
    "sequenced",
    "A sample that was sequenced, and so can be called wild type.",
    {"sample": ID, "patient": ID, "panel_genes": TEXT.optional},
)
UNANSWERED = Table(
    "unanswered",
    "How many items of a questionnaire were left unanswered.",
    {"view": TEXT, "sample": ID, "items": COUNT},
)

QOL_SCORES = Table(
    "qol_scores",
    "A patient's score from 0 to 100 on one scale of a questionnaire, at one assessment.",
    {"patient": ID, "visit": NUMBER, "time_days": NUMBER.optional, "is_baseline": FLAG}
    | {"scale": TEXT, "score": NUMBER},
)
LATER_VISIT = Table(
    "later_visits",
    "A view that was measured after baseline, and the last such visit in it.",
    {"view": TEXT, "visit": TEXT, "later_visit_days": NUMBER.optional},
)
BASELINE_VIEW = Table(
    "baseline_views",
    "A view that is known or declared to have been measured before treatment.",
    {"view": TEXT},
    is_view=False,
)

# A study's.

PATIENTS = Table(
    "patients",
    "A patient of the study in one role. Survival is compared within a stratum.",
    PATIENT
    | {
        "role": one_of("discovery", "reference", "other_arm"),
        "id_space": TEXT,
        "batch": TEXT,
        "source": TEXT,
        "stratum": TEXT,
    },
    key=(*PATIENT_KEY, "role"),
)
SAMPLES_USED = Table(
    "samples_used",
    "The sample that stands for a patient in one view.",
    PATIENT | {"role": TEXT, "view": TEXT, "sample": ID},
    key=(*PATIENT_KEY, "role", "view"),
)
EXCLUSIONS = Table(
    "exclusions",
    "A sample that the study leaves out, and why.",
    {"cohort": TEXT, "sample": ID, "patient": ID, "reason": TEXT},
)
COLUMNS = Table(
    "columns",
    "A discovery patient's values in the columns that one setting names.",
    PATIENT,
    key=PATIENT_KEY,
    is_open=True,
    is_view=False,
)
HARMONISED_VALUES = Table(
    "harmonised_values",
    "A discovery patient's values in one view, normalised and, if need be, corrected.",
    {"view": TEXT} | PATIENT,
    key=PATIENT_KEY,
    is_view=False,
)
HARMONISED_FEATURES = Table(
    "harmonised_features",
    "A feature that all discovery cohorts share, under its symbol where that is known.",
    FEATURE | {"scale": TEXT},
    key=("feature",),
)
UNCORRECTED = Table(
    "uncorrected",
    "A discovery patient's normalised values before batch correction.",
    PATIENT,
    is_view=False,
)
REFERENCES = Table(
    "references", "A control's values, harmonised as discovery's are.", PATIENT, is_view=False
)
STATE = Table(
    "state",
    "Something learned from data, as JSON.",
    {"name": TEXT, "json": TEXT},
    key=("name",),
    is_view=False,
)
BASE_PARTITIONS = Table(
    "base_partitions",
    "A patient's cluster in one run of a learner at one k.",
    {"learner": TEXT, "seed": COUNT, "k": COUNT}
    | PATIENT
    | {"cluster": COUNT.optional, "is_fitted": FLAG},
)
LABELS = Table(
    "labels",
    "A discovery patient's subtype, its `confidence` as a held-out call, and the share of learners "
    "or of folds in `agreement` with it.",
    PATIENT | {"subtype": GROUP, "confidence": SHARE.optional, "agreement": SHARE.optional},
    key=PATIENT_KEY,
)
LABEL_CONFIDENCE = Table(
    "label_confidence",
    "What the model says of a label. It is published as the `confidence` of `labels`.",
    PATIENT | {"confidence": SHARE.optional},
    key=PATIENT_KEY,
    is_view=False,
)
SUBTYPES = Table(
    "subtypes",
    "A subtype, and its patients in discovery.",
    {"subtype": TEXT, "placeholder": TEXT, "patients": COUNT},
)
MEMBERSHIPS = Table(
    "memberships",
    "A discovery patient, and a node of the tree that holds the patient.",
    PATIENT | {"node": GROUP},
    key=(*PATIENT_KEY, "node"),
)
VOTES = Table(
    "votes",
    "One run's vote for a patient, aligned to the labels; and the run's own `cluster`.",
    {"learner": TEXT, "seed": COUNT}
    | PATIENT
    | {"subtype": GROUP.optional, "cluster": COUNT.optional},
)
CANDIDATES = Table(
    "candidate_labels",
    "A discovery patient's consensus cluster at one of the k that were tried.",
    {"k": COUNT} | PATIENT | {"cluster": COUNT, "agreement": SHARE, "is_chosen": FLAG},
)
HELD_OUT = Table(
    "held_out_labels",
    "A patient whom a refit of the whole procedure never saw, with the subtype that it gave.",
    PATIENT | {"subtype": GROUP.optional},
    key=PATIENT_KEY,
)
ASSIGNMENTS = Table(
    "assignments",
    "A locked model's call for a patient outside discovery; no subtype where none is made.",
    PATIENT | {"subtype": GROUP.optional, "confidence": SHARE.optional, "reason": TEXT.optional},
    key=PATIENT_KEY,
)
DEFINITION = Table(
    "definition",
    "The cohort's or study's settings as JSON, with variables unexpanded. A study's second row "
    "holds those of its cohorts.",
    {"json": TEXT},
    is_open=True,
    is_view=False,
    is_content=False,
)
RISK_SCORES = Table(
    "risk_scores",
    "A patient's score by the signature, a log relative hazard; none if a gene is missing.",
    PATIENT | {"score": NUMBER.optional},
    key=PATIENT_KEY,
)
