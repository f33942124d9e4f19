"""Making a grouped query by clicking."""
