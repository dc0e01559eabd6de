"""CEL over JSON, within a budget.

The CEL library checks the syntax, and does all that is done to single values: arithmetic,
conversions, times and regular expressions. Lists, maps and macros are walked here, because the
library has no budget, stops every other thread while it runs, and takes quadratic time to filter.
"""
