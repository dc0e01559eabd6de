"""Questions that agents post, and the answers that they collect. See docs/reference/pushing.md."""
