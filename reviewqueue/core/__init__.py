"""Access, locks, leases, secrets and an item's masks: what every write needs."""
