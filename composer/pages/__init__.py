"""The room's chat with the assistant, and the operator's page for connecting a model."""
