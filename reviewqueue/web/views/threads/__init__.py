"""The pages under /inboxes/SLUG/threads/."""
