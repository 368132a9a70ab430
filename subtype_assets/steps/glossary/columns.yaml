# COLUMN, or TABLE.COLUMN where a table gives the name a meaning of its own.
accuracy: The share of patients whose label the classifier reproduces.
after: The value in these results.
alone: The metric with the clinical columns alone.
analysis: The analysis that was not done.
answer: yes, partly, no, not_shown, not_testable, or described where no test could confirm it.
ari: The adjusted Rand index. 1 is the same grouping, and 0 is chance.
arm: The treatment arm.
arm_p_value: The p-value of subtype against arm, which randomisation leaves independent.
at_risk: Patients still followed just before this time.
baseline_mean: The mean score at baseline of the patients who answered at this visit.
batch: The batch in which the patient was measured.
batch_association: Cramér's V between the groups and the batch factor.
batch_factor: The technical factor that the groups follow most closely.
batch_p_value: The p-value of the association with the batch factor.
before: The value in the previous results.
better: The group with the better outcome in discovery.
biotype: The gene's type, such as protein_coding.
brier: The Brier score of the predictions. Lower is better.
brier_constant: The Brier score of giving everyone the Kaplan-Meier estimate.
c_index: The share of pairs of patients whose outcomes are in the predicted order.
calinski_harabasz: The Calinski-Harabasz index. Higher is better.
called: Patients who were given a call.
classifier_confusion.called: The subtype that the classifier gave; null for no call.
carriers: Patients with a mutation in the gene.
category: The gene set's macro-category.
cell_type: The cell type of the signature.
censored: Patients whose follow-up ended at this time with no event.
cumulative_incidence.estimate: The chance of having had the event by this time.
published_curves.estimate: The chance of having had the event by this time.
qol_change.change: The mean score less the baseline's, in points.
check: The check that the sample did not pass.
claim: The kind of claim.
classification: The mutation's class, as in the MAF.
classifier_accuracy: How well a cross-validated classifier recovers the guide.
clinical: The clinical columns in the model.
clinical_benefit: Whether the patient had clinical benefit.
cluster: The cluster's number, from 1, largest first.
clusters: The number of clusters.
coefficient: What the pair adds to the risk score.
cohort: The cohort's name.
collection: The collection that the set belongs to.
combined: The metric with the signature added.
competing: How many patients had a competing event at that time.
competing_events: How many patients had a competing event.
completed: Patients with a score on any scale at this visit.
component: The principal component's number.
condition: The condition that reference samples must meet.
confidence: The chance that the subtype is the right one, by the locked classifier.
cutoff: The date at which follow-up is censored.
entry_days: When the patient came under observation, in days; 0 is from the start.
expected_responders: The responders that the subtype would have if all subtypes were alike.
is_blank_counted: Whether a patient without a recorded response counts as not responding.
gene_list: The name that the study gives a list of genes.
is_competing: Whether follow-up ended in an event that rules out the one of interest.
is_responder: Whether the patient responded.
davies_bouldin: The Davies-Bouldin index. Lower is better.
is_response: Whether the endpoint is a binary response.
known: Patients whose value is known.
labels.agreement: The share of learners, or of a tree's folds, that agree with the label.
consensus_ari: The adjusted Rand index with the study's own labels, or its calls.
contrast: What is compared.
control: The control arm.
copy_set: The same number for samples that are copies of each other.
correlation: The correlation of the rebuilt profile with the measured one.
covariate: The clinical variable.
coverage: The share of the model's features that were measured.
cpi: The cluster prediction index, a mean adjusted Rand index.
cv_spearman: The cross-validated rank correlation of predicted with measured response.
design: How the trial's arms came about.
detectable_gap: The distance, in standard deviations, at which two equal groups would be shown 4 times in 5.
df: The test's degrees of freedom.
difference: The difference from the reference, in days.
landmark_rates.difference: The rate less the control arm's.
qol_change.difference: The change less the control arm's, in points, adjusted for baseline.
arm_responses.difference: The rate less the control arm's.
difference_lower: The lower 95% limit of the difference.
difference_upper: The upper 95% limit of the difference.
direction: Up or down.
discovery_p_value: The p-value of the two groups alone in discovery.
discovery_z: The z-score in the discovery cohorts.
dissolved: The share of resamples in which the subtype was not found again.
down: Features that are clearly lower.
drug: The drug's name.
effect: The difference between the groups, in the unit given.
endpoint: The endpoint's name in the cohort's file.
ensembl: The Ensembl gene id.
entrez: The Entrez gene id.
es: The enrichment score.
estimate: The metric's value.
landmark_rates.estimate: The share of patients who are free of the event, or who have had it, by this time.
treatment_incidence.estimate: The share of patients who have had the event by this time.
events: The number of events.
evidence: How far the figure is free of the outcomes that it is judged on.
expected: The number expected if the subtypes did not differ.
qol_completion.expected: Patients who answered, or were alive and followed at the visit's median time.
expected_events: The events expected if the subtypes did not differ.
exploratory_p: The permutation p-value, not adjusted for trying many methods.
factor: The source of variance.
false_positive_rate: The share of patients without an event who are above the cut-off.
fdr: The p-value adjusted for its family of tests, by Benjamini and Hochberg.
feature: The feature's name.
features: The number of features.
first_gene: The gene that must be the higher of the pair.
fold_enrichment: The overlap, as a multiple of that expected by chance.
follow_up_days: The median follow-up, in days.
fraction: The cell type's share, from 0 to 1.
from_days: When the period begins, in days.
gaussian_p_value: The p-value against a single Gaussian cloud.
gaussian_statistic: The statistic of the test against a single Gaussian cloud.
gene: The gene's symbol.
gene_set: The gene set's name.
guide: The patient's level of the guide.
guide_matches: How the cohort's levels of the guide match discovery's.
held_out_subtype: The subtype from a refit that never saw the patient.
horizon: The time at which it is judged, in days.
horizon_days: The time up to which the mean is taken, in days.
hr: The hazard ratio, against the reference.
id_space: Within one id space, the same id is the same person.
in_group_proportion: The share of the subtype's patients whose nearest neighbour shares it.
in_others: The same measure in the other patients.
interaction_p_value: The p-value of treatment by subtype.
is_baseline: Whether the questionnaire was answered before treatment.
is_before_treatment: Whether every view is known or declared to have been measured before treatment.
is_candidate: Whether a signature may use the gene.
is_chosen: Whether this is the k that the study uses.
is_compared: Whether the subtype has enough calls to be compared.
is_control: Whether this is the control arm.
is_derived: Whether the classifier was fitted again for the cohort's features.
is_directed: Whether the edge has a direction.
is_event: Whether follow-up ended in an event.
is_ffpe: Whether the sample was fixed in formalin.
is_fitted: Whether the learner saw the patient, who otherwise got the nearest cluster.
is_from_landmark: Whether subtypes from a later visit were tested from a landmark on.
is_gap: Whether a gap in the data was shown between the two.
is_guide: Whether the variable is the study's guide.
is_highest: Whether the subtype has the highest mean of all.
is_imputed: Whether its missing values were multiply imputed.
is_kept: Whether the covariate entered the model.
is_marker: Whether the effect is large and its FDR under 0.05.
is_primary: Whether this test gives the headline.
is_reliable: Whether the fit beats random profiles.
is_reversed: Whether the order of risk is the opposite of discovery's.
is_same_direction: Whether the trait points the same way as in discovery.
is_used: Whether this is the study's own ensemble.
items: The number of unanswered items.
jaccard: The mean overlap with the best match in a resample, from 0 to 1.
k: The number of clusters asked for.
kappa: Cohen's kappa between the classifier's calls and discovery's labels.
kind: The kind of thing that the row is about.
label: The value of the term.
landmark_days: The landmark from which time counts, in days after the start.
late_entries: How many patients came under observation after the start.
later_visit: The visit after baseline at which a view was measured.
later_visit_days: The day of that visit, if its name tells.
leading_edge: The genes that account for the enrichment.
learner: The learner's name in the study's file.
left_out: How many patients lack the endpoint.
length: The gene's length, in bases.
level: The level of the variable.
lines: The number of cell lines screened.
loading: The gene's weight in the component.
log2_fold_change: The difference of means, on the log2 scale.
locked_at: When the release was made, in UTC.
locked_in: The release that locked the earlier value.
lower: The lower limit of the 95% interval.
baseline_table.lower: The lower quartile.
lower_days: The lower 95% limit of the median, in days.
lower_quartile: The lower quartile.
markers: The number of marker genes tested.
feature_tests.mean: The mean in the subtype, as analysed. Missing under five patients.
feature_tests.sd: The standard deviation in the subtype. Missing under five patients.
mean: The mean.
measure: What is measured.
median: The median.
median_days: The median time to the event, in days.
method: The learner, ensemble or rerun.
metric: The measure of performance.
migration_p_value: The interaction's p-value if treatment had caused the arms' difference in subtypes. Only for views of unknown timing.
missing: Patients without a value.
model: The model that gave the figure.
name: The name of what the row is about.
needs: What the analysis would need.
neighbour: A gene in its Markov blanket.
nes: The normalised enrichment score.
nmi: The normalised mutual information, from 0 to 1.
node: The node of the tree of subtypes.
"null": How the null distribution was made.
null_count: The number of null scores that the p-value rests on.
objective_response: Whether the patient had a complete or partial response.
observed: The number observed.
calibration_curves.observed: The Kaplan-Meier estimate of the chance of no event.
obstacle: Why no interaction could be tested.
of_other_classes: Patients whose own class is none of the classifier's, and who are not counted.
odds_ratio: The ratio of the odds of response, against the reference.
odds_ratio_lower: The lower 95% limit of the odds ratio.
odds_ratio_upper: The upper 95% limit of the odds ratio.
other: What it is compared or joined with.
outcome: Whether the sample was left out or only flagged.
overlap: The number of markers in the set.
p_value: The test's p-value, not adjusted.
panel_genes: The genes of the sample's panel, or none if all were sequenced.
parent: The node above this one.
passes_screen: Whether the covariate is significant in the adjusted model.
patient: The patient's id.
patients: The number of patients.
pc1: The first principal score.
pc2: The second principal score.
perturbation: The median absolute residual, as a multiple of that expected.
placeholder: What the steps before publishing call this subtype.
points: The points on the nomogram.
population: itt is everyone with an arm; evaluable are those with a subtype, and not_evaluable the others.
findings.population: discovery, pooled or a cohort.
position: The feature's place in the matrix, from 0.
predicted: The model's prediction.
prevalence: The share of patients.
problem: Why no calls were made, if none were.
prognostic_cohort: The cohort of the primary test of prognosis.
prognostic_endpoint: The endpoint of the primary test of prognosis.
prognostic_evidence: The evidence level of the primary test of prognosis.
prognostic_p_value: The p-value of the primary test of prognosis.
purity: The share of patients who have their subtype's commonest level.
question: The question that it answers.
rank: The feature's place within its direction, from 1.
rate: The share of patients who benefited.
reason: Why the row has this outcome.
reference: The level that it is compared with.
reference_rmst: The reference's mean days without the event.
remaining: Samples left after the condition.
removed: Samples that the condition removed.
responders: How many patients responded.
risk_score: The signature's score, a log relative hazard.
rmse: The root mean square error of the rebuilt profile.
rmst: The mean days without the event, up to the horizon.
release: The release's name.
released_in: The release that first locked the new value. Empty if none had yet.
role: The part that it plays in the study.
rule: The classifier's rule.
sample: The sample's id.
sample_type: The type of tissue.
scale: The scale on which the values were delivered.
score: The patient's score.
score_spearman: The rank correlation with the risk score.
sd: The standard deviation.
second_gene: The gene that must be the lower of the pair.
seed: Which of the learner's runs this is.
sets: The number of gene sets.
shuffle: The shuffle's number.
silhouette: The mean silhouette, from -1 to 1. Higher is better separated.
size: The number of genes in the set.
deviations.after: The value that took its place.
deviations.before: The value that was locked. A condition is withheld.
deviations.cohort: The cohort whose file has the setting. Empty for the study's own.
deviations.setting: The key, with dots between its levels.
deviations.text: The deviation in words.
findings.groups: The groups that were compared.
findings.position: The order of reading.
qol_completion.rate: The completed over the expected.
arm_responses.rate: The share of patients who responded.
qol_scores.scale: The questionnaire's scale, by the manual's abbreviation.
qol_change.scale: The questionnaire's scale, by the manual's abbreviation.
qol_deterioration.scale: The questionnaire's scale, by the manual's abbreviation.
findings.text: The claim in words.
replication.outcome: What the validation cohorts show of the difference.
response_differences.difference: The response rate minus that of the reference.
response_rates.rate: The share of patients who responded.
shuffled_performance.size: The number of pairs in the signature.
slope: The calibration slope. Below 1, predictions are too extreme.
smallest: The number of patients in the smallest cluster.
source: The batch name that the cohort declares, or else the cohort's origin.
stage: Before or after batch correction.
statistic: The test statistic.
strata: The variables that the trial is stratified by.
stratum: The stratum within which outcomes are compared.
study: The study's name.
subgroup: The level of the variable that makes the subgroup.
subtype: The name of the subtype or risk group.
successes: The number of patients who benefited.
superiority: The chance that a patient of the first subtype has the higher value.
survival: The chance of no event by this time.
symbol: The gene's symbol.
term: The term of the model.
test: The name of the test.
tested: The number of features tested.
time_days: The time from the start of follow-up, in days.
to_days: When the period ends, in days. The last has no end.
total_points: The sum of the nomogram's points.
transfer: How the cohort's values are brought to the model.
trials: The number of trials.
true_positive_rate: The share of patients with an event who are above the cut-off.
unit: The unit of the effect.
unknown: Samples for which the condition could not be judged.
unsupervised_accuracy: How well k-means recovers the guide.
up: Features that are clearly higher.
upper: The upper limit of the 95% interval.
baseline_table.upper: The upper quartile.
upper_days: The upper 95% limit of the median, in days.
upper_quartile: The upper quartile.
value: The measured value.
variable: The clinical or sample variable.
variance_share: The share of the variance, from 0 to 1.
verdict: What the evidence allows to be claimed.
version: The cohort's version.
platforms.version: Identifies what was fitted for the cohort.
view: The kind of measurement, by its name in the cohort's file.
visit: The first visit after baseline in the view.
qol_scores.visit: The visit's number.
qol_change.visit: The visit's number.
qol_completion.visit: The visit's number.
weight: The weight that the ensemble learned.
what: What changed.
views: The kinds of measurement that are read, by their names in the cohort's file.
warning: What is unusual, and what to check or set.
worse: The group with the worse outcome in discovery.
x: The horizontal place in the picture.
"y": The vertical place in the picture.
z: The z-score. Positive is more in the subtype than in the rest.
z_given_burden: The z-score among patients with similar numbers of mutated genes.
