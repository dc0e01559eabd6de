"""The set-up as a TOML file: writing it, reading it, and making the installation agree."""
