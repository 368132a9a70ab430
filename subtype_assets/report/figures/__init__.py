"""Drawing. Each function fills a Matplotlib figure from plain tables and computes nothing."""
