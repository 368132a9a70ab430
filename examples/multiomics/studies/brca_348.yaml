title: Breast cancer, with proteins
preset: weslr
discovery: [brca_348]
compare_with: [pam50]
