# A whole company's room: 500 tables, of which four matter. Expected results are model-labelled.
filler_tables: 496
tables:
  - name: Staff
    columns:
      - {name: Name, type: text, required: true, unique: true}
      - {name: Account, type: user}
      - {name: Days left, type: integer, required: true}
  - name: Time off
    columns:
      - {name: Ref, type: autonumber, prefix: T}
      - {name: Person, type: link, table: Staff, required: true}
      - {name: First day, type: date, required: true}
      - {name: Last day, type: date, required: true}
      - {name: Status, type: select, options: [waiting, approved, refused], required: true, default: waiting}
  - name: Laptops
    columns:
      - {name: Serial, type: text, required: true, unique: true}
      - {name: Holder, type: link, table: Staff}
      - {name: Since, type: date}
  - name: Expense claims
    columns:
      - {name: Ref, type: autonumber, prefix: X}
      - {name: Claimant, type: user, required: true}
      - {name: Amount, type: decimal, required: true}
      - {name: Currency, type: text}
      - {name: Amount, type: decimal, as: Approved amount}
      - {name: Approved by, type: user}

records:
  Staff: [{Name: Ann, Account: $me, Days left: 5}, {Name: Bo, Account: $colleague, Days left: 2}]
  Time off:
    - {Person: Ann, First day: 2040-03-05, Last day: 2040-03-09}
    - {Person: Bo, First day: 2040-03-05, Last day: 2040-03-07}
    - {Person: Ann, First day: 2040-04-02, Last day: 2040-04-02, Status: approved}
  Laptops: [{Serial: LT1, Holder: Ann, Since: 2026-01-01}, {Serial: LT2}, {Serial: LT3, Holder: Ann, Since: 2026-02-01}]
  Expense claims:
    - {Claimant: $colleague, Amount: 120, Currency: EUR}
    - {Claimant: $me, Amount: 40, Currency: EUR}
    - {Claimant: $colleague, Amount: 900, Currency: EUR}

cases:
  - id: company-approve-leave
    request: approve a holiday request and take the days (calendar days, both ends included) off the person's allowance
    inputs: {leave: {record: Time off}}
    trials:
      - {given: {leave: T1}, updates: {Time off: {T1: {Status: approved}}, Staff: {Ann: {Days left: 0}}}}
      - {given: {leave: T2}, refused: true}
      - {given: {leave: T3}, refused: maybe}

  - id: company-return-laptops
    request: 員工離職時,把他名下的筆電全部收回(持有人和日期清空)
    inputs: {person: {record: Staff}}
    trials:
      - given: {person: Ann}
        updates: {Laptops: {LT1: {Holder: null, Since: null}, LT3: {Holder: null, Since: null}}}
      - {given: {person: Bo}, refused: maybe}

  - id: company-approve-claim
    request: >-
      approve an expense claim. copy the first Amount into the second Amount but cap it at 500, stamp who approved.
      nobody approves their own
    inputs: {claim: {record: Expense claims}}
    trials:
      - {given: {claim: X1}, updates: {Expense claims: {X1: {Approved amount: 120, Approved by: $me}}}}
      - {given: {claim: X3}, updates: {Expense claims: {X3: {Approved amount: 500, Approved by: $me}}}}
      - {given: {claim: X2}, refused: true}
      - given: {claim: X2}
        by: $colleague
        updates: {Expense claims: {X2: {Approved amount: 40, Approved by: $colleague}}}
