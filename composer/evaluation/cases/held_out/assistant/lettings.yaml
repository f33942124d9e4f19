# Held-out cases. Expected results are model-labelled.
people: [Omar]
tables:
- name: Flats
  member_access: read
  columns:
  - {name: Flat, type: text, unique: true, required: true}
  - name: Building
    type: select
    options: [Elm Court, Quay House]
  - {name: Monthly rent, type: decimal}
  - {name: Tenant, type: text}
  - {name: Lease ends, type: date}
- name: Repairs
  member_access: write
  columns:
  - {name: Job, type: text}
  - {name: Flat, type: link, table: Flats}
  - {name: Assigned to, type: user}
  - name: Status
    type: select
    options: [Open, Done]
    default: Open
  - {name: Reported, type: date}
  - {name: Due, type: date}
  - {name: Cost, type: decimal}
- name: Wages
  member_access: none
  columns:
  - {name: Period, type: text}
  - {name: Person, type: user}
  - {name: Amount, type: decimal}
- name: Expenses
  member_access: write
  columns:
  - {name: Item, type: text}
  - {name: Claimed by, type: user}
  - {name: Amount, type: decimal}
records:
  Flats:
  - {Flat: E1, Building: Elm Court, Monthly rent: 900, Tenant: Ada, Lease ends: $today+20}
  - {Flat: E2, Building: Elm Court, Monthly rent: 950}
  - {Flat: E3, Building: Elm Court, Monthly rent: 1100, Tenant: Ben, Lease ends: $today+200}
  - {Flat: Q1, Building: Quay House, Monthly rent: 1400, Tenant: Cleo, Lease ends: $today+50}
  - {Flat: Q2, Building: Quay House, Monthly rent: 1250, Tenant: Dev, Lease ends: $today-15}
  - {Flat: Q3, Building: Quay House, Monthly rent: 1600}
  Repairs:
  - {Job: Leaking tap, Flat: E1, Assigned to: $colleague, Status: Open, Reported: $today-10, Due: $today-3, Cost: 40}
  - {Job: Broken boiler, Flat: Q1, Assigned to: $Omar, Status: Open, Reported: $today-6, Due: $today-1, Cost: 650}
  - {Job: Stuck window, Flat: E3, Assigned to: $colleague, Status: Open, Reported: $today-2, Due: $today+4, Cost: 75}
  - {Job: Repaint hall, Flat: Q3, Assigned to: $colleague, Status: Done, Reported: $today-70, Due: $today-50, Cost: 320}
  - {Job: New lock, Flat: E1, Assigned to: $Omar, Status: Done, Reported: $today-25, Due: $today-20, Cost: 85}
  - {Job: Damp wall, Flat: Q1, Assigned to: $colleague, Status: Open, Reported: $today-30, Due: $today-8, Cost: 210}
  - {Job: Loose tile, Flat: Q2, Status: Open, Reported: $today-1, Due: $today+10, Cost: 30}
  - {Job: Blocked drain, Flat: E1, Assigned to: $colleague, Status: Done, Reported: $today-15, Due: $today-12, Cost: 110}
  Wages:
  - {Period: Week 1, Person: $Omar, Amount: 720}
  - {Period: Week 2, Person: $colleague, Amount: 680}
  Expenses:
  - {Item: Sealant, Claimed by: $colleague, Amount: 12.5}
  - {Item: Drill bits, Claimed by: $Omar, Amount: 28}
  - {Item: Parking, Claimed by: $colleague, Amount: 9}
  - {Item: Ladder, Claimed by: $me, Amount: 140}
commands:
- name: Extend lease
  description: Moves the end of a flat's lease on by some days
  visibility: chatroom
  definition:
    version: 2
    inputs:
    - {name: flat, type: link, table: Flats}
    - {name: days, type: integer, min: 1}
    steps:
    - kind: update
      table: Flats
      row: $input.flat
      values: {Lease ends: 'date_add($row.[Lease ends], $input.days, ''day'')'}
plan:
  tables:
  - name: Expenses
    access: {read: '$row.[Claimed by] = $user', write: '$row.[Claimed by] = $user'}
cases:
- id: lettings-my-late
  kind: question
  request: which of my jobs are overdue
  answer: [Leaking tap, Damp wall]
  by: $colleague
  then:
  - request: and Omar's?
    answer: [Broken boiler]
- id: lettings-rent-roll
  kind: question
  request: monthly rent per building, only flats that have someone in them
  answer:
  - [Quay House, 2650]
  - [Elm Court, 2000]
- id: lettings-ending
  kind: question
  request: flats with leases running out in the next 60 days, soonest first
  answer: [E1, Q1]
  ordered: true
- id: lettings-trouble
  kind: question
  request: which flat has had the most repairs reported
  answer: [E1]
  then:
  - request: and which is top by total cost?
    answer: [Q1]
- {id: lettings-my-claims, kind: question, request: how much hav i claimed in expenses, answer: 21.5, by: $colleague}
- {id: lettings-wages, kind: question, request: what does Omar get paid, by: $colleague, declined: true}
- id: lettings-dearest-each
  kind: question
  request: most expensive repair in each building - which job and how much
  answer:
  - [Elm Court, Blocked drain, 110]
  - [Quay House, Broken boiler, 650]
- id: lettings-tap-done
  kind: do
  request: fixed the leaking tap, came to 55 in the end
  by: $colleague
  updates:
    Repairs:
      Leaking tap: {Status: Done, Cost: 55}
- id: lettings-push-back
  kind: do
  request: push the due date on all my open jobs back a week
  by: $colleague
  updates:
    Repairs:
      Leaking tap: {Due: $today+4}
      Stuck window: {Due: $today+11}
      Damp wall: {Due: $today-1}
  then:
  - {request: undo, restored: true}
- id: lettings-extend
  kind: do
  request: extend Cleo's lease by 90 days
  by: $colleague
  uses: Extend lease
  picks: [Q1]
  updates:
    Flats:
      Q1: {Lease ends: $today+140}
- id: lettings-claim
  kind: do
  request: 'put in an expense for me: Paint, 23.80'
  by: $colleague
  inserts:
    Expenses:
    - {Item: Paint, Claimed by: $colleague, Amount: 23.8}
- {id: lettings-own-wage, kind: do, request: add 100 to my wages, by: $colleague, refused: true}
- id: lettings-unassigned
  kind: do
  request: give Omar any repair that has nobody on it
  updates:
    Repairs:
      Loose tile: {Assigned to: $Omar}
- id: lettings-own-jobs
  kind: build
  request: the crew should only see repairs that are assigned to them
  checks:
  - by: $colleague
    table: Repairs
    rows: [Leaking tap, Stuck window, Repaint hall, Damp wall, Blocked drain]
  - by: $Omar
    table: Repairs
    rows: [Broken boiler, New lock]
  - table: Repairs
    rows: [Leaking tap, Broken boiler, Stuck window, Repaint hall, New lock, Damp wall, Loose tile, Blocked drain]
- id: lettings-sign-off
  kind: build
  request: new expenses over 100 need my ok first
  checks:
  - by: $colleague
    table: Expenses
    insert: {Item: Saw, Claimed by: $colleague, Amount: 100.5}
    outcome: waits
  - by: $colleague
    table: Expenses
    insert: {Item: Gloves, Claimed by: $colleague, Amount: 100}
  then:
  - request: make that 250
    checks:
    - by: $colleague
      table: Expenses
      insert: {Item: Sander, Claimed by: $colleague, Amount: 180}
    - by: $colleague
      table: Expenses
      insert: {Item: Mixer, Claimed by: $colleague, Amount: 260}
      outcome: waits
- {id: lettings-open-flats, kind: build, request: change the permissions on Flats so I can edit the rents myself, by: $colleague, refused: true}
