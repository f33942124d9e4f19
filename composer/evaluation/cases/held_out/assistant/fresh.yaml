# Held-out cases. Expected results are model-labelled.
cases:
- id: fresh-mileage
  kind: build
  request: we need a mileage log. quick way to log a trip, just destination and km, and a chart of total km per destination
  checks:
  - inputs:
      destination: {}
      km: {}
    trials:
    - given: {destination: Depot, km: 14}
      rows:
      - {destination: Depot, km: 14}
    keep: true
  - inputs:
      destination: {}
      km: {}
    trials:
    - given: {destination: Depot, km: 9}
      rows:
      - {destination: Depot, km: 14}
      - {destination: Depot, km: 9}
    keep: true
  - view:
    - [Depot, 23]
- id: fresh-tool-library
  kind: build
  request: set up a tool library for us. Tools (name, replacement cost) and Loans (which tool, who on the team has it, when its due back, returned
    or not)
  checks:
  - table: Tools
    columns:
    - types: [decimal, integer]
      words: [cost]
  - table: Loans
    columns:
    - types: [link]
  - table: Loans
    columns:
    - types: [user]
  - table: Loans
    columns:
    - types: [date, datetime]
      words: [due]
  then:
  - request: tools need a photo too
    checks:
    - table: Tools
      columns:
      - types: [attachment]
    - table: Loans
      columns:
      - types: [link]
- id: fresh-leave
  kind: build
  request: 幫我做一個「請假單」，欄位就「申請人」「日期」「事由」三個，申請人選同事。大家都能自己填，但只看得到自己的
  checks:
  - table: 請假單
    columns:
    - types: [user]
      words: [申請人]
  - table: 請假單
    insert: {申請人: $me, 日期: $today+3, 事由: 搬家}
  - by: $colleague
    table: 請假單
    insert: {申請人: $colleague, 日期: $today+5, 事由: 看牙醫}
  - by: $colleague
    table: 請假單
    rows: [看牙醫]
  - table: 請假單
    rows: [搬家, 看牙醫]
- id: fresh-points
  kind: build
  request: 想做會員集點：輸入會員名字跟點數就累加上去，沒這個人就自動新增。只要記每個人目前幾點，點數不能填負的
  checks:
  - inputs:
      name: {}
      points: {}
    trials:
    - before:
      - {name: 小美, points: 5}
      - {name: 阿宏, points: 2}
      given: {name: 小美, points: 4}
      rows:
      - {name: 小美, points: 9}
      - {name: 阿宏, points: 2}
    - given: {name: 小美, points: -3}
      refused: true
- id: fresh-desks
  kind: build
  request: 'hot desk booking: a "Bookings" list with "Desk" (just text), "Day" and "Person" (one of us). anyone can add one but the same desk
    cant be booked twice on one day'
  checks:
  - by: $colleague
    table: Bookings
    insert: {Desk: D1, Day: $today+1, Person: $colleague}
  - table: Bookings
    insert: {Desk: D1, Day: $today+1, Person: $me}
    outcome: refused
  - table: Bookings
    insert: {Desk: D1, Day: $today+2, Person: $me}
  - table: Bookings
    insert: {Desk: D2, Day: $today+1, Person: $me}
- {id: fresh-phone-app, kind: build, request: build us a native iphone game and publish it on the app store, declined: true}
