title: COPD and ILD in lung microRNA, by network perturbation
preset: network
discovery: lgrc
reference: "diagnosis = 'control'"
compare_with: [diagnosis, published_cluster]
