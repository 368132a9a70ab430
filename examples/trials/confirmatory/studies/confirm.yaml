# Tests that release in OAK, under the plan that it locked. OAK was published in 2017, so a lock
# made today shows the procedure, and is no prospective test.
title: POPLAR's profiles in OAK, locked after OAK was published
release: profiles@1
validation: [oak]
