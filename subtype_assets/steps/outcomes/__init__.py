"""Whether the groups differ in survival, and how well they rank it."""
