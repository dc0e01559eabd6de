"""Who must answer an item, how many, by when, or that nobody needs to."""
