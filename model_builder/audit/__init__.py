"""Works on a register that already has labels: finds the wrong ones, and moves them to another taxonomy."""
