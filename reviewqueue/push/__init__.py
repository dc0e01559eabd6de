"""Questions that agents post, and the answers that they collect. See docs/pushing.md."""
