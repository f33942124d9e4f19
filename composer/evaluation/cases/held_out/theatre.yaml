# Backstage at a theatre, for the planner. Expected results are model-labelled.
tables:
  - name: Faults
    columns:
      - {name: Code, type: autonumber, prefix: F-}
      - {name: Report, type: text}
      - {name: Crew, type: select, options: [Lighting, Sound, Wardrobe]}
  - name: Props
    columns:
      - {name: Tag, type: text, unique: true}
      - {name: Place, type: select, options: [Store, Stage, Scrapped]}
      - {name: Note, type: text}
  - name: Claims
    columns:
      - {name: Purpose, type: text}
      - {name: Amount, type: decimal}
records:
  Props: [{Tag: P1, Place: Stage}, {Tag: P2, Place: Stage}, {Tag: P3, Place: Stage}, {Tag: P4, Place: Store}]
commands:
  - name: Report fault
    description: Records a fault for one of the crews.
    visibility: chatroom
    agent_enabled: true
    definition:
      version: 2
      inputs: [{name: report, type: text}, {name: crew, type: select, options: [Lighting, Sound, Wardrobe]}]
      steps: [{kind: insert, name: fault, table: Faults, values: {Report: $input.report, Crew: $input.crew}}]
      output: {code: $fault.Code}
  - name: Scrap prop
    description: Writes a prop off, with the reason.
    visibility: chatroom
    agent_enabled: true
    definition:
      version: 2
      inputs: [{name: tag, type: text}, {name: reason, type: text}]
      steps:
        - {kind: update, table: Props, where: $row.Tag = $input.tag, values: {Place: "'Scrapped'", Note: $input.reason}}
  - name: Return prop
    description: Puts one prop back in the store.
    visibility: chatroom
    agent_enabled: true
    definition:
      version: 2
      inputs: [{name: tag, type: text}]
      steps: [{kind: update, table: Props, where: $row.Tag = $input.tag, values: {Place: "'Store'"}}]
  - name: File claim
    description: Records an expense claim.
    visibility: chatroom
    agent_enabled: true
    definition:
      version: 2
      inputs: [{name: purpose, type: text}, {name: amount, type: decimal}]
      steps: [{kind: insert, table: Claims, values: {Purpose: $input.purpose, Amount: $input.amount}}]

cases:
  - id: theatre-scrap-prop
    kind: workflow
    request: workflow for binning a prop. ask for the tag, then ask why, then get my ok before it actually does it
    trials:
      - answers: [P2, 'Cracked in act 2: "beyond glue"', true]
        updates: {Props: {P2: {Place: Scrapped, Note: 'Cracked in act 2: "beyond glue"'}}}
      - {input: go, answers: [P1, Too heavy, false]}

  - id: theatre-claim
    kind: workflow
    request: 做一個報帳流程：先問用途，再問金額。超過3000要我核准才能入帳，沒超過就直接入帳不用再問
    trials:
      - {answers: [假髮, "3000"], inserts: {Claims: [{Purpose: 假髮, Amount: 3000}]}}
      - {input: 開始, answers: [追光燈, "12000", true], inserts: {Claims: [{Purpose: 追光燈, Amount: 12000}]}}
      - {input: 開始, answers: [煙霧機, "3000.50", false]}
      - {input: 開始, answers: [膠帶, "450"], inserts: {Claims: [{Purpose: 膠帶, Amount: 450}]}}

  - id: theatre-return-props
    kind: workflow
    request: 散场收道具的流程：问我一次要还哪些，我会用英文逗号隔开输入标签，然后挨个还回仓库，不用确认
    trials:
      - {answers: ["P1,P3"], updates: {Props: {P1: {Place: Store}, P3: {Place: Store}}}}
      - {input: 开始, answers: [P2], updates: {Props: {P2: {Place: Store}}}}
      - input: 开始
        answers: ["P3, P2, P1"]
        updates: {Props: {P1: {Place: Store}, P2: {Place: Store}, P3: {Place: Store}}}

  - id: theatre-route-fault
    kind: workflow
    request: >-
      i want a flow that asks me what's broken, figures out by itself which crew it's for and logs it in my exact
      words. no sign-off needed. finish by giving me the fault code
    trials:
      - answers: [Radio mic 4 crackles whenever she turns her head]
        inserts: {Faults: [{Report: Radio mic 4 crackles whenever she turns her head, Crew: Sound}]}
        contains: [F-1]
      - input: go
        answers: [The king's cloak has a torn hem]
        inserts: {Faults: [{Report: The king's cloak has a torn hem, Crew: Wardrobe}]}
        contains: [F-1]
