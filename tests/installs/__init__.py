"""Run by bin/test-installs. No file here is named test_, so bin/test passes them by."""
