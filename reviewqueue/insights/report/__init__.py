"""The oversight report for a period: one HTML file, for someone outside the team."""
