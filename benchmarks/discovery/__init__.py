"""How well the default study finds subtypes, on real cohorts and on simulated ones."""
