"""What marks each group: variables, mutations, genes and gene sets."""
