groups:
  - {name: «HR», members: ["<user:$me>"]}

tables:
  - name: «Staff»
    description: Each person’s annual leave and approver. Someone who is their own approver needs no approval.
    columns:
      - {name: «Name», type: text, required: true}
      - {name: «Person», type: user, required: true, unique: true}
      - {name: «Approver», type: user, required: true}
      - {name: «Days a year», type: decimal, scale: 1, required: true}
    access:
      columns:
        «Days a year»:
          read: $row.[«Person»] = $user or $row.[«Approver»] = $user or in_group('«HR»')
    records:
      - {«Name»: «You (sample)», «Person»: "<user:$me>", «Approver»: "<user:$me>", «Days a year»: 15}

  - name: «Time off»
    description: Approved leave. Everyone sees who is away, but only the person, their approver and HR see why.
    columns:
      - {name: «Summary», type: text, required: true}
      - {name: «Employee», type: link, table: «Staff», required: true}
      - {name: «First day», type: date, required: true}
      - {name: «Last day», type: date, required: true}
      - {name: «Days», type: decimal, scale: 1, required: true}
      - {name: «Kind of leave», type: select, options: [«Annual», «Sick», «Unpaid»], required: true}
      - {name: «Reason», type: text}
      - {name: «Status», type: select, options: [«Approved», «Cancelled»], required: true, default: «Approved»}
    access:
      columns:
        «Kind of leave»: &concerned
          read: $row.[«Employee»].[«Person»] = $user or $row.[«Employee»].[«Approver»] = $user or in_group('«HR»')
        «Reason»: *concerned
    approval:
      approvers: $row.[«Employee»].[«Approver»]
      "on": [insert]
      when: $row.[«Employee»].[«Approver»] != $row.[«Employee»].[«Person»]
    records:
      - {«Summary»: «You (sample)» <monday-21>, «Employee»: «You (sample)», «First day»: <monday-21>, «Last day»: <monday-21>, «Days»: 1, «Kind of leave»: «Sick», «Reason»: «A cold (sample)»}
      - {«Summary»: «You (sample)» <monday+14>, «Employee»: «You (sample)», «First day»: <monday+14>, «Last day»: <monday+16>, «Days»: 3, «Kind of leave»: «Annual», «Reason»: «A family trip (sample)»}

  - name: «Holidays»
    description: Days that nobody works. Like weekends, they use up no leave.
    columns:
      - {name: «Name», type: text, required: true}
      - {name: «Date», type: date, required: true, unique: true}
    records:
      - {«Name»: «Company day (sample)», «Date»: <monday+25>}

commands:
  - name: «Request leave»
    description: Asks your approver for days off. Weekends and holidays are not counted.
    visibility: chatroom
    agent_enabled: true
    agent_tool_name: request_leave
    definition:
      version: 2
      inputs:
        - {name: kind, label: «Kind of leave», like: {table: «Time off», column: «Kind of leave»}}
        - {name: first_day, label: «First day», type: date}
        - {name: last_day, label: «Last day», type: date}
        - {name: half_day, label: «The last day is a half day», type: boolean, default: false}
        - {name: reason, label: «Reason», type: text, required: false}
      steps:
        - &find_me
          kind: get
          name: «me»
          table: «Staff»
          where: $row.[«Person»] = $user
          message: You have no allowance yet. Ask HR to run “«Set an allowance»” for you.
        - kind: assert
          that: $input.last_day >= $input.first_day
          message: The last day cannot be before the first.
        - kind: assert
          that: year($input.first_day) = year($input.last_day)
          message: Ask for each year’s days separately.
        - kind: find
          name: «clashes»
          table: «Time off»
          where: >-
            $row.[«Employee»] = $«me» and $row.[«Status»] = '«Approved»'
            and $row.[«First day»] <= $input.last_day and $row.[«Last day»] >= $input.first_day
        - kind: assert
          that: is_empty($«clashes»)
          message: You already have leave on some of those days.
        - {kind: find, name: «holidays», table: «Holidays»}
        - kind: let
          name: «workdays»
          value: filter(range($input.first_day, $input.last_day), weekday($item) <= 5 and $item not in $«holidays».[«Date»])
        - kind: assert
          that: not is_empty($«workdays»)
          message: None of those days is a working day.
        - kind: let
          name: «days»
          value: count($«workdays») - if($input.half_day and $input.last_day in $«workdays», 0.5, 0)
        - kind: find
          name: «taken»
          table: «Time off»
          where: >-
            $row.[«Employee»] = $«me» and $row.[«Status»] = '«Approved»'
            and $row.[«Kind of leave»] = '«Annual»' and year($row.[«First day»]) = year($input.first_day)
        - {kind: let, name: «left», value: "$«me».[«Days a year»] - sum($«taken».[«Days»])"}
        - kind: assert
          that: $input.kind != '«Annual»' or $«days» <= $«left»
          message: That takes {$«days»} days, and you have {$«left»} left.
        - kind: insert
          table: «Time off»
          values:
            «Summary»: $«me».[«Name»] & ' ' & $input.first_day
            «Employee»: $«me»
            «First day»: $input.first_day
            «Last day»: $input.last_day
            «Days»: $«days»
            «Kind of leave»: $input.kind
            «Reason»: $input.reason
      output:
        «Days»: $«days»
      examples:
        - inputs: {kind: «Annual», first_day: <monday+35>, last_day: <monday+35>}

  - name: «Cancel leave»
    description: Gives back the days of leave that has not started. HR can cancel anyone’s, at any time.
    visibility: chatroom
    agent_enabled: true
    agent_tool_name: cancel_leave
    definition:
      version: 2
      inputs:
        - name: leave
          label: «Time off»
          description: Only approved leave, which is yours unless you are in HR.
          type: link
          table: «Time off»
          where: $row.[«Status»] = '«Approved»' and ($row.[«Employee»].[«Person»] = $user or in_group('«HR»'))
      steps:
        - kind: assert
          that: $input.leave.[«First day»] > $today or in_group('«HR»')
          message: That leave has started, so only HR can cancel it.
          forbidden: true
        - {kind: update, table: «Time off», row: $input.leave, values: {«Status»: "'«Cancelled»'"}}
      examples:
        - inputs: {leave: 2}

  - name: «My leave balance»
    description: Says how much annual leave you have left this year.
    visibility: chatroom
    agent_enabled: true
    agent_tool_name: my_leave_balance
    definition:
      version: 2
      steps:
        - *find_me
        - kind: find
          name: «taken»
          table: «Time off»
          where: >-
            $row.[«Employee»] = $«me» and $row.[«Status»] = '«Approved»'
            and $row.[«Kind of leave»] = '«Annual»' and year($row.[«First day»]) = year($today)
      output:
        «Taken»: sum($«taken».[«Days»])
        «Left»: $«me».[«Days a year»] - sum($«taken».[«Days»])
      examples:
        - inputs: {}

  - name: «Set an allowance»
    description: Adds someone to the staff, or changes their days of annual leave and their approver.
    visibility: chatroom
    run_if: in_group('«HR»')
    agent_enabled: true
    agent_tool_name: set_allowance
    definition:
      version: 2
      inputs:
        - {name: person, label: «Person», type: user}
        - {name: approver, label: «Approver», type: user}
        - {name: days, label: «Days a year», type: decimal, scale: 1, min: 0, max: 366}
      steps:
        - kind: upsert
          table: «Staff»
          key: [«Person»]
          values:
            «Name»: $input.person.name
            «Person»: $input.person
            «Approver»: $input.approver
            «Days a year»: $input.days
      examples:
        - inputs: {person: "<user:$me>", approver: "<user:$me>", days: 20}

  - name: «Add a holiday»
    description: Adds a day that nobody works. Leave that is already approved keeps its count of days.
    visibility: chatroom
    run_if: in_group('«HR»')
    agent_enabled: true
    agent_tool_name: add_holiday
    definition:
      version: 2
      inputs:
        - {name: name, label: «Name», type: text}
        - {name: date, label: «Date», type: date}
      steps:
        - {kind: upsert, table: «Holidays», key: [«Date»], values: {«Name»: $input.name, «Date»: $input.date}}
      examples:
        - inputs: {name: «Office move», date: <monday+46>}

views:
  - name: «Leave calendar»
    query: {from: «Time off», where: "$row.[«Status»] = '«Approved»'"}
    layout: {kind: calendar, by: «First day», until: «Last day», moves: {"*": null}}
  - name: «My leave»
    query: {from: «Time off», where: "$row.[«Employee»].[«Person»] = $user", order_by: [-«First day»]}
    layout: {kind: grid}

dashboards:
  - name: «Who is away»
    tiles:
      - title: «Away today»
        chart: number
        width: third
        query:
          from: «Time off»
          where: $row.[«Status»] = '«Approved»' and $row.[«First day»] <= $today and $row.[«Last day»] >= $today
          group_by: []
          select: [{name: «People», value: count($rows)}]
      - {command: «Request leave», width: third}
      - {command: «My leave balance», width: third}
      - title: «Now and coming up»
        chart: table
        width: half
        query:
          from: «Time off»
          where: $row.[«Status»] = '«Approved»' and $row.[«Last day»] >= $today
          select:
            - {name: «Employee», value: "$row.[«Employee»]"}
            - {name: «First day», value: "$row.[«First day»]"}
            - {name: «Last day», value: "$row.[«Last day»]"}
          order_by: [«First day»]
      - title: «Days off by month»
        chart: bar
        width: half
        query:
          from: «Time off»
          where: $row.[«Status»] = '«Approved»'
          group_by: [{name: «Month», value: "start_of($row.[«First day»], 'month')"}]
          select: [{name: «Days», value: "sum($rows.[«Days»])"}]
          order_by: [«Month»]
