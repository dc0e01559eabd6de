"""What the benchmarks run on: real processes, seeded data, and figures."""
