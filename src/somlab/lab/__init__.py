"""The lessons, and runs of any network recorded phase by phase."""
