"""What the lab and the workbench share: a server that only this machine, and only its own page, can reach."""
