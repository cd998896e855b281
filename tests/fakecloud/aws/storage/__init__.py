"""EFS and FSx."""
