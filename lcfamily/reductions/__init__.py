"""The changes of features or kernel that turn each method into the canonical problem."""
