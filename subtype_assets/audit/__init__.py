"""What auditors verify: integrity, explanations, bundles and removals."""
