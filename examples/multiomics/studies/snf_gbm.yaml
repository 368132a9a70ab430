title: Glioblastoma, the SNF paper's patients
preset: weslr
discovery: [snf_gbm]
