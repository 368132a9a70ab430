# Quality-of-life subtypes in immunotherapy trials: scales that pass a Cox filter, the ten learners
# of MOVICS, and their co-association. Other patients are assigned by the QLQ-C30 scales alone.
questionnaire: {complete_cases: true}
features: {cox_p: 0.05, standardise: true}
learners: {iclusterbayes: {}, mocluster: {}, cimlr: {}, intnmf: {}, pinsplus: {joined: true}, snf: {},
           lracluster: {}, monti: {}, coca: {}, nemo: {}}
seeds: 1
ensemble: coassociation
k: [2, 3, 4]
classifier:
  rule: pearson
  features: [QL2, PF2, RF2, EF, CF, SF, FA, NV, PA, DY, SL, AP, CO, DI, FI]
