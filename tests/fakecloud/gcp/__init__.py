"""Google Cloud: its APIs, its metadata server and its IAP tunnel."""
