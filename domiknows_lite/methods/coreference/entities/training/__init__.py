"""The structured SVM that trains them."""
