class ModelFailure(Exception):
    """The model gave no usable answer. The message is for operators and holds no key."""
