"""Single-sample network perturbation (ssNPA): a reference network, and departures from it."""
