title: Breast cancer, 348 patients
preset: weslr
discovery: [brca_348]
compare_with: [pam50]
