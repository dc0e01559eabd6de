"""A thread as its deployment has it now, and what a person can do to the whole of one."""
