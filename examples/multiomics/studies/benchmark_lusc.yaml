title: Lung squamous cancer, the benchmark's patients
preset: weslr
discovery: [benchmark_lusc]
