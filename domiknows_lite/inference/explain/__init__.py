"""Why a label changed, and why an example has no valid labels."""
