"""Long runs that are no part of the default tests. docs/reasons/delivery.md gives their figures."""
