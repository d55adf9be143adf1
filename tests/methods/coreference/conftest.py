from domiknows_lite.methods.registry import METHODS

collect_ignore_glob = [] if "coreference" in METHODS else ["*"]
