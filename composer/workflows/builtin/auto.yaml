name: auto
description: Answers directly, or writes a workflow, asks for approval and runs it.
#include planning
  - id: show_for_approval
    type: human_approval
    parameters:
      prompt: Run this workflow? Approve it, or reject it and say what to change.
      on_reject: skip
      user_input: ignore
    branches: {true: extract_and_execute, false: refine_yaml}
  - id: extract_and_execute
    type: dynamic_workflow
    parameters: {original_input: "${user_request}"}
    on_error: {strategy: fallback, fallback_step: refine_yaml}
  - id: done
    type: assign
    parameters: {value: $input}
