# Former smokers, as in the paper. With one visit and no CT, references are told by FEV1 alone.
title: COPDGene's former smokers, by network perturbation
preset: network
discovery: copdgene
where: "currentsmoking = 0"
reference: ["currentsmoking = 0", "FEV1perc >= 80"]
reruns: {columns: [FEV1perc]}
