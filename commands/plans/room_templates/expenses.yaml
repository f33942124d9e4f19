groups:
  - {name: «Finance», members: ["<user:$me>"]}

tables:
  - name: «Categories»
    description: A claim above its category’s limit needs a receipt and an approval. Nobody approves their own, so name a second approver.
    columns:
      - {name: «Name», type: text, required: true, unique: true}
      - {name: «Approval above», type: decimal, required: true, default: 0}
      - {name: «Approver», type: user, required: true}
      - {name: «Second approver», type: user}
    records:
      - {«Name»: «Travel (sample)», «Approval above»: 100, «Approver»: "<user:$me>"}
      - {«Name»: «Meals (sample)», «Approval above»: 50, «Approver»: "<user:$me>"}
      - {«Name»: «Office supplies (sample)», «Approval above»: 50, «Approver»: "<user:$me>"}

  - name: «Claims»
    description: People see their own claims. Approvers also see those of their categories, and Finance sees all.
    columns:
      - {name: «What for», type: text, required: true}
      - {name: «Claimant», type: user, required: true}
      - {name: «Category», type: link, table: «Categories», required: true}
      - {name: «Spent on», type: date, required: true}
      - {name: «Amount», type: decimal, required: true}
      - {name: «Receipt», type: attachment}
      - {name: «Status», type: select, options: [«To pay», «Paid», «Withdrawn»], required: true, default: «To pay»}
      - {name: «Paid on», type: date}
    access:
      read: >-
        $row.[«Claimant»] = $user or $row.[«Category»].[«Approver»] = $user
        or $row.[«Category»].[«Second approver»] = $user or in_group('«Finance»')
    approval:
      approvers: "[$row.[«Category»].[«Approver»], $row.[«Category»].[«Second approver»]]"
      "on": [insert]
      when: $row.[«Amount»] > $row.[«Category»].[«Approval above»]
    triggers:
      - name: «Claim paid»
        "on": updated
        when: $row.[«Status»] = '«Paid»' and $old.[«Status»] != '«Paid»'
        actions:
          - type: notify
            recipients: $row.[«Claimant»]
            message: "Your claim of {$row.[«Amount»]} was paid: {$row.[«What for»]}"
    records:
      - {«What for»: «Train ticket (sample)», «Claimant»: "<user:$me>", «Category»: «Travel (sample)», «Spent on»: <today-38>, «Amount»: 64, «Status»: «Paid», «Paid on»: <today-30>}
      - {«What for»: «Lunch with a customer (sample)», «Claimant»: "<user:$me>", «Category»: «Meals (sample)», «Spent on»: <today-5>, «Amount»: 42}
      - {«What for»: «Printer paper (sample)», «Claimant»: "<user:$me>", «Category»: «Office supplies (sample)», «Spent on»: <today-2>, «Amount»: 18}

commands:
  - name: «Claim an expense»
    description: Asks to be paid back. A claim above its category’s limit needs a receipt, and waits for approval.
    visibility: chatroom
    agent_enabled: true
    agent_tool_name: claim_expense
    definition:
      version: 2
      inputs:
        - {name: what_for, label: «What for», type: text}
        - {name: category, label: «Category», type: link, table: «Categories»}
        - {name: spent_on, label: «Spent on», type: date}
        - {name: amount, label: «Amount», type: decimal, min: "0.01"}
        - {name: receipt, label: «Receipt», type: attachment, required: false}
      steps:
        - kind: assert
          that: $input.spent_on <= $today
          message: Claim an expense after you have paid it.
        - kind: assert
          that: $input.amount <= $input.category.[«Approval above»] or not is_empty($input.receipt)
          message: Attach a receipt for anything above {$input.category.[«Approval above»]}.
        - kind: find
          name: «repeats»
          table: «Claims»
          where: >-
            $row.[«Claimant»] = $user and $row.[«Spent on»] = $input.spent_on and $row.[«Amount»] = $input.amount
            and $row.[«What for»] = $input.what_for and $row.[«Status»] != '«Withdrawn»'
        - kind: assert
          that: is_empty($«repeats»)
          message: You have already claimed that.
        - kind: insert
          table: «Claims»
          values:
            «What for»: $input.what_for
            «Claimant»: $user
            «Category»: $input.category
            «Spent on»: $input.spent_on
            «Amount»: $input.amount
            «Receipt»: $input.receipt
      examples:
        - inputs: {what_for: «Taxi to the station», category: 1, spent_on: <today-1>, amount: 23}

  - name: «Withdraw a claim»
    description: Takes back a claim of yours that has not been paid.
    visibility: chatroom
    agent_enabled: true
    agent_tool_name: withdraw_claim
    definition:
      version: 2
      inputs:
        - name: claim
          label: «Claim»
          description: Only a claim of yours that is still to be paid.
          type: link
          table: «Claims»
          where: $row.[«Claimant»] = $user and $row.[«Status»] = '«To pay»'
      steps:
        - {kind: update, table: «Claims», row: $input.claim, values: {«Status»: "'«Withdrawn»'"}}
      examples:
        - inputs: {claim: 3}

  - name: «Pay claims»
    description: Marks all that someone is owed as paid, and says how much to send them.
    visibility: chatroom
    run_if: in_group('«Finance»')
    agent_enabled: true
    agent_tool_name: pay_claims
    definition:
      version: 2
      inputs:
        - {name: claimant, label: «Claimant», type: user}
      steps:
        - kind: update
          name: «paid»
          table: «Claims»
          where: $row.[«Claimant»] = $input.claimant and $row.[«Status»] = '«To pay»'
          message: That person has no claim to pay.
          values: {«Status»: "'«Paid»'", «Paid on»: $today}
      output:
        «Claims»: count($«paid»)
        «Total»: sum($«paid».[«Amount»])
      examples:
        - inputs: {claimant: "<user:$me>"}

  - name: «Set a category»
    description: Adds a category, or changes its limit and its approvers.
    visibility: chatroom
    run_if: in_group('«Finance»')
    agent_enabled: true
    agent_tool_name: set_category
    definition:
      version: 2
      inputs:
        - {name: name, label: «Name», type: text}
        - {name: approval_above, label: «Approval above», type: decimal, min: 0}
        - {name: approver, label: «Approver», type: user}
        - {name: second_approver, label: «Second approver», type: user, required: false}
      steps:
        - kind: upsert
          table: «Categories»
          key: [«Name»]
          values:
            «Name»: $input.name
            «Approval above»: $input.approval_above
            «Approver»: $input.approver
            «Second approver»: $input.second_approver
      examples:
        - inputs: {name: «Training», approval_above: 200, approver: "<user:$me>"}

views:
  - name: «Claim board»
    query: {from: «Claims», order_by: [-«Spent on»]}
    layout:
      kind: board
      by: «Status»
      fields: [«Claimant», «Amount», «Spent on»]
      moves: {«Withdrawn»: «Withdraw a claim», "*": null}
  - name: «My claims»
    query: {from: «Claims», where: "$row.[«Claimant»] = $user", order_by: [-«Spent on»]}
    layout: {kind: grid}

dashboards:
  - name: «Spending»
    filters:
      - {name: «Period», table: «Claims», column: «Spent on»}
    tiles:
      - title: «To pay»
        chart: number
        width: third
        query:
          from: «Claims»
          where: $row.[«Status»] = '«To pay»'
          group_by: []
          select: [{name: «Amount», value: "sum($rows.[«Amount»])"}]
      - title: «Paid»
        chart: number
        width: third
        query:
          from: «Claims»
          where: $row.[«Status»] = '«Paid»'
          group_by: []
          select: [{name: «Amount», value: "sum($rows.[«Amount»])"}]
      - {command: «Claim an expense», width: third}
      - title: «Spending by month»
        chart: bar
        width: half
        query:
          from: «Claims»
          where: $row.[«Status»] != '«Withdrawn»'
          group_by: [{name: «Month», value: "start_of($row.[«Spent on»], 'month')"}]
          select: [{name: «Amount», value: "sum($rows.[«Amount»])"}]
          order_by: [«Month»]
      - title: «Spending by category»
        chart: pie
        width: half
        query:
          from: «Claims»
          where: $row.[«Status»] != '«Withdrawn»'
          group_by: [{name: «Category», value: "$row.[«Category»]"}]
          select: [{name: «Amount», value: "sum($rows.[«Amount»])"}]
      - title: «Owed to each person»
        chart: table
        width: full
        query:
          from: «Claims»
          where: $row.[«Status»] = '«To pay»'
          group_by: [{name: «Claimant», value: "$row.[«Claimant»]"}]
          select: [{name: «Amount», value: "sum($rows.[«Amount»])"}]
          order_by: [-«Amount»]
