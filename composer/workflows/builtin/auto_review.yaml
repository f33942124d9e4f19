name: auto_review
description: Answers directly, or writes a workflow, asks for approval and hands back its YAML.
#include planning
  - id: show_for_approval
    type: human_approval
    parameters:
      prompt: Accept this workflow? Approve it, or reject it and say what to change.
      on_reject: skip
      user_input: ignore
    branches: {true: validate_approved, false: refine_yaml}
  - id: validate_approved
    type: workflow_yaml_validate
    on_error: {strategy: fallback, fallback_step: refine_yaml}
  - id: done
    type: assign
    parameters: {value: $input}
