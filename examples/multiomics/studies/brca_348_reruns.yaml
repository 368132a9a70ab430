title: What the breast cancer subtypes depend on
preset: weslr
discovery: [brca_348]
compare_with: [pam50]
k: 5                      # the paper's choice for breast cancer
profiles: {method_outcomes: true}
reruns:
  views: true
  learners: true
  seeds: 5
  settings:
    weslr: {neighbours: [10, 40], ensemble_weight: [0.01, 1], regression_weight: [0.0001, 0.01], sparsity: [0.1, 10]}
