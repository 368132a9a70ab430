"""What people read: pages, figures and exports, made from committed tables."""
