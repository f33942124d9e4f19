"""The step types, by family. Importing this package fills the registry."""

from composer.workflows.steps import data, drafting, fan_out, flow, integrations, model, waiting

__all__ = ["data", "drafting", "fan_out", "flow", "integrations", "model", "waiting"]
