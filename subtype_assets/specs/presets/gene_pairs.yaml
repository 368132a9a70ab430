# A risk signature from pairs of genes that differ between tumour and normal tissue.
reference: "sample_type = 'normal'"
signature: {selection: lasso, cut_off: median, horizon_years: [3, 5]}
