"""One step per artefact, and the graph that the steps form."""
