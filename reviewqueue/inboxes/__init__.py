"""What admins do to inboxes."""
