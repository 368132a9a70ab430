"""The preset `tree` around its search: what goes in, and the tables that come out."""
