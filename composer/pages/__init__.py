"""The room's chat with the composer, and the operator's page for connecting a model."""
