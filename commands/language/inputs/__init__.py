"""A command's inputs: how they are declared, and how the values given for them are checked."""
