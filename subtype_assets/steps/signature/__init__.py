"""The steps of a gene-pair signature, from candidate genes to other cohorts."""
