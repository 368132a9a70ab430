# No clustering: the groups are the `classes` of a column, and a classifier learns to call them.
min_subtype_size: 5
classifier: {rule: discriminant}
