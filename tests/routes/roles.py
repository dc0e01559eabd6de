ADMINS = {"admin"}
AUDITORS = ADMINS | {"auditor"}
DECIDERS = ADMINS | {"reviewer"}
READERS = AUDITORS | DECIDERS
SIGNED_IN = READERS | {"outsider"}
ANYONE = SIGNED_IN | {"nobody"}
NO_ONE = set()
