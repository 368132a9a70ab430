title: Glioblastoma, the benchmark's patients
preset: weslr
discovery: [benchmark_gbm]
