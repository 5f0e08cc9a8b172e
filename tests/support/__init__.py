"""Stand-ins and file makers that only tests use."""
