# OAK: atezolizumab (MPDL3280A) against docetaxel in lung cancer.
# From the supplement to Gandara et al., Nat Med 2018, each sheet saved as CSV.
views:
  baseline:
    path: ${SUBTYPE_DATA}/trials/oak_clinical.csv
    scale: mixed
    before_treatment: true
    columns: [BAGE, SEX, HIST, ECOGGR, TOBHX, blSLD, METSITES]
clinical: ${SUBTYPE_DATA}/trials/oak_clinical.csv
recode:
  TRT01P: {MPDL3280A: Atezolizumab}
endpoints:
  os: {time: OS, censored: OS.CNSR, unit: months}
  pfs: {time: PFS, censored: PFS.CNSR, unit: months}
treatment: {arm: TRT01P, control: Docetaxel, response: BCOR, duration: PFS, unit: months}
