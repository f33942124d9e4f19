groups:
  - {name: «Equipment desk», members: ["<user:$me>"]}

tables:
  - name: «Equipment»
    description: One record for each thing that can be borrowed. Its keeper approves loans, if it needs approval.
    columns:
      - {name: «Name», type: text, required: true}
      - {name: «Asset tag», type: text, required: true, unique: true}
      - {name: «Status», type: select, options: [«Available», «On loan», «In repair»], required: true, default: «Available»}
      - {name: «Keeper», type: user, required: true}
      - {name: «Needs approval», type: boolean, default: false}
    records:
      - {«Name»: «Laptop (sample)», «Asset tag»: SAMPLE-1, «Status»: «On loan», «Keeper»: "<user:$me>"}
      - {«Name»: «Projector (sample)», «Asset tag»: SAMPLE-2, «Keeper»: "<user:$me>"}
      - {«Name»: «Camera (sample)», «Asset tag»: SAMPLE-3, «Keeper»: "<user:$me>", «Needs approval»: true}
      - {«Name»: «Microphone (sample)», «Asset tag»: SAMPLE-4, «Status»: «In repair», «Keeper»: "<user:$me>"}

  - name: «Loans»
    description: Everyone sees who has what now. A finished loan is seen only by its borrower and the equipment desk.
    columns:
      - {name: «Item name», type: text, required: true}
      - {name: «Item», type: link, table: «Equipment», required: true}
      - {name: «Borrower», type: user, required: true}
      - {name: «Borrowed», type: date, required: true}
      - {name: «Due», type: date, required: true}
      - {name: «Returned», type: date}
      - {name: «Damage», type: text}
    access:
      read: is_empty($row.[«Returned»]) or $row.[«Borrower»] = $user or in_group('«Equipment desk»')
    approval:
      approvers: $row.[«Item»].[«Keeper»]
      "on": [insert, update]
      when: $row.[«Item»].[«Needs approval»] and $row.[«Due»] != $old.[«Due»] and $row.[«Item»].[«Keeper»] != $user
    triggers:
      - name: «Due soon»
        "on": date
        date: {value: "$row.[«Due»]", days_before: 1}
        when: is_empty($row.[«Returned»])
        actions:
          - type: notify
            recipients: ["$row.[«Borrower»]"]
            message: "Please return {$row.[«Item name»]} by {$row.[«Due»]}, or extend the loan."
      - name: «Overdue»
        "on": date
        date: {value: "$row.[«Due»]", days_before: -1}
        when: is_empty($row.[«Returned»])
        actions:
          - type: notify
            recipients: ["$row.[«Borrower»]", "$row.[«Item»].[«Keeper»]"]
            message: "{$row.[«Item name»]} was due on {$row.[«Due»]}, and is not back."
    records:
      - {«Item name»: «Laptop (sample)», «Item»: «Laptop (sample)», «Borrower»: "<user:$me>", «Borrowed»: <today-9>, «Due»: <today-2>}
      - {«Item name»: «Projector (sample)», «Item»: «Projector (sample)», «Borrower»: "<user:$me>", «Borrowed»: <today-20>, «Due»: <today-17>, «Returned»: <today-18>}

commands:
  - name: «Borrow equipment»
    description: Lends you something that is available, for up to 30 days.
    visibility: chatroom
    agent_enabled: true
    agent_tool_name: borrow_equipment
    definition:
      version: 2
      inputs:
        - name: item
          label: «Item»
          description: Only something that is available.
          type: link
          table: «Equipment»
          where: $row.[«Status»] = '«Available»'
        - {name: due, label: «Due», type: date}
      steps:
        - &within_30_days
          kind: assert
          that: $input.due >= $today and $input.due <= date_add($today, 30, 'day')
          message: Choose a day from today to 30 days ahead.
        - {kind: update, table: «Equipment», row: $input.item, values: {«Status»: "'«On loan»'"}}
        - kind: insert
          table: «Loans»
          values:
            «Item name»: $input.item.[«Name»]
            «Item»: $input.item
            «Borrower»: $user
            «Borrowed»: $today
            «Due»: $input.due
      examples:
        - inputs: {item: 2, due: <today+7>}

  - name: «Return equipment»
    description: Ends a loan of yours. The equipment desk can end anyone’s. Something damaged goes to repair.
    visibility: chatroom
    agent_enabled: true
    agent_tool_name: return_equipment
    definition:
      version: 2
      inputs:
        - &open_loan
          name: loan
          label: «Loan»
          description: Only a loan that has not ended, and that is yours unless you are at the equipment desk.
          type: link
          table: «Loans»
          where: is_empty($row.[«Returned»]) and ($row.[«Borrower»] = $user or in_group('«Equipment desk»'))
        - {name: damage, label: «Damage», type: text, required: false}
      steps:
        - {kind: update, table: «Loans», row: $input.loan, values: {«Returned»: $today, «Damage»: $input.damage}}
        - kind: update
          table: «Equipment»
          row: $input.loan.[«Item»]
          values: {«Status»: "if(is_empty($input.damage), '«Available»', '«In repair»')"}
      examples:
        - inputs: {loan: 1}

  - name: «Extend a loan»
    description: Moves the day that a loan is due, to at most 30 days from today.
    visibility: chatroom
    agent_enabled: true
    agent_tool_name: extend_loan
    definition:
      version: 2
      inputs:
        - *open_loan
        - {name: due, label: «Due», type: date}
      steps:
        - *within_30_days
        - {kind: update, table: «Loans», row: $input.loan, values: {«Due»: $input.due}}
      examples:
        - inputs: {loan: 1, due: <today+14>}

  - name: «Finish a repair»
    description: Makes something that was in repair available again.
    visibility: chatroom
    run_if: in_group('«Equipment desk»')
    agent_enabled: true
    agent_tool_name: finish_repair
    definition:
      version: 2
      inputs:
        - name: item
          label: «Item»
          description: Only something that is in repair. A loan ends with “«Return equipment»”.
          type: link
          table: «Equipment»
          where: $row.[«Status»] = '«In repair»'
      steps:
        - {kind: update, table: «Equipment», row: $input.item, values: {«Status»: "'«Available»'"}}
      examples:
        - inputs: {item: 4}

  - name: «Add equipment»
    description: Adds something that can be borrowed, with you as its keeper.
    visibility: chatroom
    run_if: in_group('«Equipment desk»')
    agent_enabled: true
    agent_tool_name: add_equipment
    definition:
      version: 2
      inputs:
        - {name: name, label: «Name», type: text}
        - {name: asset_tag, label: «Asset tag», type: text}
        - {name: needs_approval, label: «Needs approval», type: boolean, default: false}
      steps:
        - kind: insert
          table: «Equipment»
          values:
            «Name»: $input.name
            «Asset tag»: $input.asset_tag
            «Keeper»: $user
            «Needs approval»: $input.needs_approval
      examples:
        - inputs: {name: «Tablet», asset_tag: IT-20}

views:
  - name: «Equipment board»
    query: {from: «Equipment», order_by: [«Name»]}
    layout:
      kind: board
      by: «Status»
      fields: [«Asset tag», «Keeper»]
      moves: {«On loan»: «Borrow equipment», «Available»: «Finish a repair», "*": null}
  - name: «Due dates»
    query: {from: «Loans», where: "is_empty($row.[«Returned»])"}
    layout: {kind: calendar, by: «Due», fields: [«Borrower»], moves: {"*": «Extend a loan»}}

dashboards:
  - name: «What is out»
    tiles:
      - title: «Overdue»
        chart: number
        width: third
        query:
          from: «Loans»
          where: is_empty($row.[«Returned»]) and $row.[«Due»] < $today
          group_by: []
          select: [{name: «Loans», value: count($rows)}]
      - {command: «Borrow equipment», width: third}
      - {command: «Return equipment», width: third}
      - title: «On loan»
        chart: table
        width: half
        query:
          from: «Loans»
          where: is_empty($row.[«Returned»])
          select:
            - {name: «Item», value: "$row.[«Item»]"}
            - {name: «Borrower», value: "$row.[«Borrower»]"}
            - {name: «Due», value: "$row.[«Due»]"}
          order_by: [«Due»]
      - title: «Equipment by status»
        chart: pie
        width: half
        query:
          from: «Equipment»
          group_by: [{name: «Status», value: "$row.[«Status»]"}]
          select: [{name: «Items», value: count($rows)}]
