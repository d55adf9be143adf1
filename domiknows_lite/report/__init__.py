"""`report.html` and its charts. Nothing here imports torch."""
