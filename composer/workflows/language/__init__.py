"""The workflow language: YAML, expressions and validation. Nothing here touches the database."""
