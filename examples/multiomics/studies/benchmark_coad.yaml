title: Colon cancer, the benchmark's patients
preset: weslr
discovery: [benchmark_coad]
