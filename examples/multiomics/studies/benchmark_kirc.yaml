title: Kidney cancer, the benchmark's patients
preset: weslr
discovery: [benchmark_kirc]
