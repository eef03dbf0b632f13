"""What the rest needs from the machine: errors, safe files, processes and worker pools."""
