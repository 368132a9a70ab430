# Subtypes of COPD by single-sample network perturbation: a gene network of the references, each
# case's departures from it, and Louvain communities on six principal components of those.
reference: "sample_type in ('normal', 'control')"
network: {most_variable: 3000, penalty: 8}
learners:
  louvain: {components: 6}
ensemble: vote
