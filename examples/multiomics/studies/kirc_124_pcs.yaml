title: Kidney cancer, from principal scores
preset: weslr
discovery: [kirc_124_pcs]
features: {standardise: false}   # the later components are noise
