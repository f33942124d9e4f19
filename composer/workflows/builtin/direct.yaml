name: direct
description: Answers the prompt with one model call.
roles:
  - id: assistant
    system_prompt: You are a helpful assistant. Answer clearly, in the user's language.
steps:
  - id: reply
    type: llm_call
    role: assistant
