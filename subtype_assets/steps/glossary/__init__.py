"""Words for what the tables hold. No step reads them, so editing them redoes nothing."""
