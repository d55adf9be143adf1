"""The capabilities that the core acts on. A method declares any others in its own folder."""

from domiknows_lite.program.builtin import Capability

USER_CODE = Capability("the user's own code")

# Data
FILE = Capability("examples read from a file, or by the user's code")
IN_MEMORY = Capability("records that are passed to `dk.run`")
FOLDS = Capability("folds, over each of which the program runs once")
GROUPED = Capability("examples that each join several others, and are made once for all their uses")
LINE_BY_LINE = Capability("an example for each line, so that a pipe can be answered as it comes")
NAMED_COLUMNS = Capability("a table, whose options name its columns")
PLAIN_TEXT = Capability("examples made from plain text")
GIVEN_MENTIONS = Capability("documents whose mentions are marked")
GIVEN_ENTITIES = Capability("sentences whose entities are marked, unless `spans` is given")
PICTURES = Capability("pictures")
KNOWN_FEATURES = Capability("columns that are read by the `known_features` of training")

# Learning
PRETRAINED = Capability("a pretrained encoder")
READS_FEATURES = Capability("an encoder of the items' `features`")
DIFFERENTIABLE = Capability("a learner that is trained by gradient descent", "Add a line such as: learn * with mlp")
NEEDS_NO_TRAINING = Capability("a learner that scores from the descriptions of concepts")
ITEM_SCORES = Capability("a learned concept about one item", "The default, macro_f1, also scores relations.")
CHOICES = Capability("a `choice`", "For items with yes/no labels, there is item_accuracy.")
VALUES = Capability("a `value`", "Declare one, as in: value cases = count(x: sick(x))")
FINDS_SPANS = Capability(
    "a learner that finds spans in a text", "Add a line such as: learn mention with span_finder(words)"
)
OWN_LOSS = Capability("a learner that has a loss of its own, and no decisions in training")
READS_DOCUMENTS = Capability("a learner of whole documents, so that a text file is one example")
ALL_TUPLES = Capability("every tuple as a candidate")
RANKED_PARTS = Capability("candidates that are chosen by the scores of their parts")
VALUES_LOSS = Capability("a loss on the gold values of examples")
UNLABELLED_LOSS = Capability("a loss on examples that have no labels")
NEEDS_NO_LABELS = Capability("a loss that needs no labelled example at all")
COUNTS = Capability("a loss that sums over the valid labellings")
GLOBALLY_NORMALISED = Capability("a loss that does not ask the scores to be right without the ontology")
EXACT = Capability("the ILP")
