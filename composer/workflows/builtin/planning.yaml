roles:
  - id: planner
    max_tool_rounds: 0
    max_history_messages: 12
    system_prompt: |
      You decide whether a request needs a workflow, and you write workflows in this language.

      #include language
  - id: assistant
    system_prompt: You are a helpful assistant. Answer clearly, in the user's language.
steps:
  - id: capture_input
    type: assign
    parameters: {target: user_request, value: $input}
  - id: classify_route
    type: llm_call
    role: planner
    parameters:
      stream: false
      prompt_prefix: |
        ${chatroom_commands}

        Classify the request below with one word.
        "direct": one reply can satisfy it, such as a question, a piece of writing, or a single command.
        "workflow": it asks for a process, with several steps, roles, checks, waits or approvals.
  - id: route_intent
    type: switch
    branches:
      "```yaml": validate_yaml
      direct: prepare_direct_response
      workflow: prepare_workflow_request
      _default: prepare_direct_response
  - id: prepare_direct_response
    type: assign
    parameters: {value: "${user_request}"}
  - id: reply_direct
    type: llm_call
    role: assistant
    next: done
  - id: prepare_workflow_request
    type: assign
    parameters: {value: "${user_request}"}
  - id: generate_workflow_yaml
    type: llm_call
    role: planner
    parameters:
      prompt_prefix: |
        Write a workflow for the request below. Its first step gets the request as input.
        Answer with one yaml code fence and nothing else.
  - id: validate_yaml
    type: workflow_yaml_validate
    on_error: {strategy: fallback, fallback_step: refine_yaml}
    next: show_for_approval
  - id: refine_yaml
    type: llm_call
    role: planner
    next: validate_yaml
    parameters:
      prompt_prefix: |
        ${chatroom_commands}

        The request was: ${user_request}

        The workflow below was not accepted. Correct it, following any errors or feedback that come with it.
        Answer with the whole workflow in one yaml code fence and nothing else.
