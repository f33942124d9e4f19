groups:
  - {name: «Front desk», members: ["<user:$me>"]}

tables:
  - name: «Resources»
    description: Rooms, desks and vehicles. A resource’s keeper approves its bookings, if it needs approval.
    columns:
      - {name: «Name», type: text, required: true, unique: true}
      - {name: «Seats», type: integer}
      - {name: «Keeper», type: user, required: true}
      - {name: «Needs approval», type: boolean, default: false}
    records:
      - {«Name»: «Small meeting room (sample)», «Seats»: 4, «Keeper»: "<user:$me>"}
      - {«Name»: «Boardroom (sample)», «Seats»: 12, «Keeper»: "<user:$me>"}
      - {«Name»: «Van (sample)», «Seats»: 3, «Keeper»: "<user:$me>", «Needs approval»: true}

  - name: «Bookings»
    description: Everyone sees what is booked and by whom, but only that person and the front desk see what for.
    columns:
      - {name: «Summary», type: text, required: true}
      - {name: «Resource», type: link, table: «Resources», required: true}
      - {name: «Starts», type: datetime, required: true}
      - {name: «Ends», type: datetime, required: true}
      - {name: «Booked by», type: user, required: true}
      - {name: «Purpose», type: text}
      - {name: «Status», type: select, options: [«Booked», «Cancelled»], required: true, default: «Booked»}
    access:
      columns:
        «Purpose»:
          read: $row.[«Booked by»] = $user or $row.[«Resource»].[«Keeper»] = $user or in_group('«Front desk»')
    approval:
      approvers: $row.[«Resource»].[«Keeper»]
      "on": [insert, update]
      when: $row.[«Resource»].[«Needs approval»] and $row.[«Status»] = '«Booked»' and $row.[«Resource»].[«Keeper»] != $user
    records:
      - {«Summary»: «Small meeting room (sample)» <today+1> 10:00, «Resource»: «Small meeting room (sample)», «Starts»: <today+1>T10:00, «Ends»: <today+1>T11:00, «Booked by»: "<user:$me>", «Purpose»: «Weekly meeting»}
      - {«Summary»: «Boardroom (sample)» <today+2> 14:00, «Resource»: «Boardroom (sample)», «Starts»: <today+2>T14:00, «Ends»: <today+2>T16:30, «Booked by»: "<user:$me>", «Purpose»: «Training»}

commands:
  - name: «Book»
    description: Books a resource, and refuses a time when it is taken.
    visibility: chatroom
    agent_enabled: true
    agent_tool_name: book
    definition:
      version: 2
      inputs:
        - {name: resource, label: «Resource», type: link, table: «Resources»}
        - &starts {name: starts, label: «Starts», type: datetime}
        - &ends {name: ends, label: «Ends», type: datetime}
        - {name: purpose, label: «Purpose», type: text, required: false}
      steps:
        - &in_order
          kind: assert
          that: $input.ends > $input.starts
          message: It must end after it starts.
        - &not_over
          kind: assert
          that: $input.ends > $now
          message: That time has passed.
        - kind: get
          name: «clash»
          table: «Bookings»
          where: >-
            $row.[«Resource»] = $input.resource and $row.[«Status»] = '«Booked»'
            and $row.[«Starts»] < $input.ends and $row.[«Ends»] > $input.starts
          order_by: [«Starts»]
          optional: true
        - &is_free
          kind: assert
          that: is_empty($«clash»)
          message: It is taken from {$«clash».[«Starts»]} to {$«clash».[«Ends»]}.
        - kind: insert
          table: «Bookings»
          values:
            «Summary»: $input.resource.[«Name»] & ' ' & $input.starts
            «Resource»: $input.resource
            «Starts»: $input.starts
            «Ends»: $input.ends
            «Booked by»: $user
            «Purpose»: $input.purpose
      examples:
        - inputs: {resource: 1, starts: <today+3>T09:00, ends: <today+3>T10:00}

  - name: «Move a booking»
    description: Moves a booking of yours to another free time. The front desk can move anyone’s.
    visibility: chatroom
    agent_enabled: true
    agent_tool_name: move_booking
    definition:
      version: 2
      inputs:
        - &own_booking
          name: booking
          label: «Booking»
          description: Only a booking that is not over or cancelled, and that is yours unless you are at the front desk.
          type: link
          table: «Bookings»
          where: $row.[«Status»] = '«Booked»' and $row.[«Ends»] > $now and ($row.[«Booked by»] = $user or in_group('«Front desk»'))
        - *starts
        - *ends
      steps:
        - *in_order
        - *not_over
        - kind: get
          name: «clash»
          table: «Bookings»
          where: >-
            $row.[«Resource»] = $input.booking.[«Resource»] and $row.[«Status»] = '«Booked»' and $row != $input.booking
            and $row.[«Starts»] < $input.ends and $row.[«Ends»] > $input.starts
          order_by: [«Starts»]
          optional: true
        - *is_free
        - kind: update
          table: «Bookings»
          row: $input.booking
          values:
            «Summary»: $row.[«Resource»].[«Name»] & ' ' & $input.starts
            «Starts»: $input.starts
            «Ends»: $input.ends
      examples:
        - inputs: {booking: 1, starts: <today+1>T10:30, ends: <today+1>T11:30}

  - name: «Cancel a booking»
    description: Frees the time of a booking of yours. The front desk can cancel anyone’s.
    visibility: chatroom
    agent_enabled: true
    agent_tool_name: cancel_booking
    definition:
      version: 2
      inputs:
        - *own_booking
      steps:
        - {kind: update, table: «Bookings», row: $input.booking, values: {«Status»: "'«Cancelled»'"}}
      examples:
        - inputs: {booking: 2}

  - name: «Find what is free»
    description: Lists the resources that nobody has booked at that time.
    visibility: chatroom
    agent_enabled: true
    agent_tool_name: find_what_is_free
    definition:
      version: 2
      inputs:
        - *starts
        - *ends
      steps:
        - *in_order
        - kind: find
          name: «clashes»
          table: «Bookings»
          where: $row.[«Status»] = '«Booked»' and $row.[«Starts»] < $input.ends and $row.[«Ends»] > $input.starts
        - {kind: find, name: «free», table: «Resources», where: "$row not in $«clashes».[«Resource»]", order_by: [«Name»]}
      output:
        «Free»: {from: $«free», fields: [«Name», «Seats»]}
      examples:
        - inputs: {starts: <today+1>T10:00, ends: <today+1>T12:00}

  - name: «Add a resource»
    description: Adds something that can be booked, with you as its keeper.
    visibility: chatroom
    run_if: in_group('«Front desk»')
    agent_enabled: true
    agent_tool_name: add_resource
    definition:
      version: 2
      inputs:
        - {name: name, label: «Name», type: text}
        - {name: seats, label: «Seats», type: integer, min: 1, required: false}
        - {name: needs_approval, label: «Needs approval», type: boolean, default: false}
      steps:
        - kind: insert
          table: «Resources»
          values: {«Name»: $input.name, «Seats»: $input.seats, «Keeper»: $user, «Needs approval»: $input.needs_approval}
      examples:
        - inputs: {name: «Quiet room», seats: 2}

views:
  - name: «Booking calendar»
    query: {from: «Bookings», where: "$row.[«Status»] = '«Booked»'"}
    layout: {kind: calendar, by: «Starts», until: «Ends», moves: {"*": «Move a booking»}}
  - name: «My bookings»
    query: {from: «Bookings», where: "$row.[«Booked by»] = $user and $row.[«Ends»] > $now", order_by: [«Starts»]}
    layout: {kind: grid}

dashboards:
  - name: «What is booked»
    filters:
      - {name: «Resource», table: «Bookings», column: «Resource»}
    tiles:
      - title: «Bookings today»
        chart: number
        width: third
        query:
          from: «Bookings»
          where: $row.[«Status»] = '«Booked»' and $row.[«Starts»] <= $today and $row.[«Ends»] > datetime($today)
          group_by: []
          select: [{name: «Bookings», value: count($rows)}]
      - {command: «Book», width: third}
      - {command: «Find what is free», width: third}
      - title: «Now and coming up»
        chart: table
        width: full
        query:
          from: «Bookings»
          where: $row.[«Status»] = '«Booked»' and $row.[«Ends»] > datetime($today)
          select:
            - {name: «Resource», value: "$row.[«Resource»]"}
            - {name: «Starts», value: "$row.[«Starts»]"}
            - {name: «Ends», value: "$row.[«Ends»]"}
            - {name: «Booked by», value: "$row.[«Booked by»]"}
          order_by: [«Starts»]
      - title: «Hours booked»
        chart: bar
        width: full
        query:
          from: «Bookings»
          where: $row.[«Status»] = '«Booked»'
          group_by: [{name: «Resource», value: "$row.[«Resource»]"}]
          select: [{name: «Hours», value: "round(sum(map($rows, date_diff($item.[«Ends»], $item.[«Starts»], 'minute'))) / 60, 1)"}]
          order_by: [-«Hours»]
