# Finds the groups in POPLAR alone. Its release locks them, and the analysis of any later trial.
title: Baseline profiles in POPLAR
preset: consensus
discovery: [poplar]
endpoints: [os, pfs]
variables: [TRT01P, BAGE, SEX, race2, HIST, ECOGGR, TOBHX, blSLD, METSITES, btmb]
trial:
  subgroups: [BAGE, SEX, HIST, ECOGGR, TC1IC1]
