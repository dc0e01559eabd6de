"""Long runs that are no part of the default tests. docs/delivery.md gives their figures."""
