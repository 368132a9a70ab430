# Found in the earlier, smaller trial and tested in the larger. No outcome shapes the groups.
title: Baseline profiles in POPLAR and OAK
preset: consensus
discovery: [poplar]
validation: [oak]
endpoints: [os, pfs]
variables: [TRT01P, BAGE, SEX, race2, HIST, ECOGGR, TOBHX, blSLD, METSITES, btmb]
trial:
  subgroups: [BAGE, SEX, HIST, ECOGGR, TC1IC1]
