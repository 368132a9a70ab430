title: Breast tumours, by network perturbation
preset: network
discovery: tcga_brca
compare_with: [er_status, pam50]
