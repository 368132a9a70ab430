"""From measured values to the features that learners see."""
