# Simulated patients, from `subtype demo`.
preset: consensus
discovery: [demo_north]
learners: [quantiles]
k: 2
