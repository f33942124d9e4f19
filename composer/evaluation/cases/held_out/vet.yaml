# A veterinary practice with ten tables. Expected results are model-labelled.
tables:
  - name: Owners
    columns:
      - {name: Name, type: text, unique: true}
      - {name: Phone, type: text}
      - {name: Phone, type: text, as: Old phone}
      - {name: Email, type: text}
      - {name: Owes, type: decimal}
  - name: Pets
    columns:
      - {name: Name, type: text, unique: true}
      - {name: Owner, type: link, table: Owners, required: true}
      - {name: Species, type: select, options: [Dog, Cat, Rabbit]}
      - {name: Born, type: date}
      - {name: Weight (kg), type: decimal, scale: 1}
      - {name: Deceased, type: boolean}
  - name: Vaccines
    columns:
      - {name: Name, type: text, unique: true}
      - {name: Lasts (months), type: integer, required: true}
      - {name: Doses in fridge, type: integer}
      - {name: Price, type: decimal, required: true}
  - name: Shots
    columns:
      - {name: Pet, type: link, table: Pets}
      - {name: Vaccine, type: link, table: Vaccines}
      - {name: Given on, type: date}
      - {name: Next due, type: date}
      - {name: Given by, type: user}
  - name: Kennels
    columns:
      - {name: Code, type: text, unique: true}
      - {name: Nightly rate, type: decimal, required: true}
  - name: Stays
    columns:
      - {name: Pet, type: link, table: Pets}
      - {name: Kennel, type: link, table: Kennels}
      - {name: Arrives, type: date}
      - {name: Leaves, type: date}
      - {name: Quote, type: decimal}
      - {name: Status, type: select, options: [Booked, Cancelled], default: Booked}
  - name: Appointments
    columns:
      - {name: Reason, type: text}
      - {name: Pet, type: link, table: Pets}
      - {name: Starts, type: datetime}
      - {name: Minutes, type: integer, default: 20}
      - {name: Vet, type: user}
      - {name: Status, type: select, options: [Planned, Seen, No-show]}
  - name: Medicines
    columns:
      - {name: Name, type: text, unique: true}
      - {name: Form, type: select, options: [Tablet, Liquid, Injection]}
      - {name: Dose per kg, type: decimal}
      - {name: Controlled, type: boolean}
  - name: Prescriptions
    columns:
      - {name: Number, type: autonumber, prefix: RX-}
      - {name: Pet, type: link, table: Pets}
      - {name: Medicine, type: link, table: Medicines}
      - {name: Directions, type: text}
      - {name: Refills left, type: integer}
      - {name: Expires, type: date}
  - name: Lab results
    columns:
      - {name: Test, type: text}
      - {name: Pet, type: link, table: Pets}
      - {name: Taken, type: date}
      - {name: Flags, type: multi_select, options: [High, Low, Repeat]}
      - {name: Report, type: attachment}
records:
  Owners:
    - {Name: Okafor, Phone: "0161 555 0101", Old phone: "0161 555 0900", Owes: 12.5}
    - {Name: Lindqvist, Phone: "0161 555 0102"}
    - {Name: Marchetti, Old phone: "0161 555 0903", Owes: 0}
  Pets:
    - {Name: Biscuit, Owner: Okafor, Species: Dog, Deceased: false}
    - {Name: Miso, Owner: Lindqvist, Species: Cat}
    - {Name: Clover, Owner: Marchetti, Species: Rabbit, Deceased: false}
    - {Name: Duke, Owner: Okafor, Species: Dog, Deceased: true}
    - {Name: Pepper, Owner: Marchetti, Species: Dog}
    - {Name: Tansy, Owner: Lindqvist, Species: Cat}
  Vaccines:
    - {Name: Rabies, Lasts (months): 12, Doses in fridge: 5, Price: 31.2}
    - {Name: Bordetella, Lasts (months): 6, Doses in fridge: 1, Price: 18}
    - {Name: Lepto, Lasts (months): 12, Doses in fridge: 0, Price: 22}
    - {Name: Myxo, Lasts (months): 12, Price: 25}
  Shots:
    - {Pet: Biscuit, Vaccine: Rabies, Given on: $today-30, Next due: $today+335}
    - {Pet: Biscuit, Vaccine: Rabies, Given on: $today-400, Next due: $today-35}
    - {Pet: Miso, Vaccine: Rabies, Given on: $today-740, Next due: $today-375}
    - {Pet: Miso, Vaccine: Rabies, Given on: $today-370, Next due: $today-5}
    - {Pet: Clover, Vaccine: Rabies, Given on: $today-365, Next due: $today}
    - {Pet: Duke, Vaccine: Rabies, Given on: $today-900, Next due: $today-535}
    - {Pet: Pepper, Vaccine: Rabies, Given on: $today-425, Next due: $today-60}
    - {Pet: Pepper, Vaccine: Bordetella, Given on: $today-10, Next due: $today+171}
  Kennels: [{Code: K1, Nightly rate: 27.5}, {Code: K2, Nightly rate: 40}]
  Stays:
    - {Pet: Biscuit, Kennel: K1, Arrives: $today+10, Leaves: $today+14, Quote: 110}
    - {Pet: Pepper, Kennel: K2, Arrives: $today+10, Leaves: $today+14, Quote: 160, Status: Cancelled}

cases:
  - id: vet-log-jab
    request: >-
      log a jab for a pet, i type the date. uses a dose from the fridge (no dose no jab), works out next due, and the
      price goes on the owners tab. all the nurses will use this so record who did it
    inputs: {pet: {record: Pets}, vaccine: {record: Vaccines}, day: {}}
    trials:
      - given: {pet: Biscuit, vaccine: Rabies, day: 2025-03-10}
        inserts: {Shots: [{Pet: Biscuit, Vaccine: Rabies, Given on: 2025-03-10, Next due: 2026-03-10, Given by: $me}]}
        updates: {Vaccines: {Rabies: {Doses in fridge: 4}}, Owners: {Okafor: {Owes: 43.7}}}
      - given: {pet: Miso, vaccine: Bordetella, day: 2025-08-31}
        by: $colleague
        inserts:
          Shots: [{Pet: Miso, Vaccine: Bordetella, Given on: 2025-08-31, Next due: 2026-02-28, Given by: $colleague}]
        updates: {Vaccines: {Bordetella: {Doses in fridge: 0}}, Owners: {Lindqvist: {Owes: 18}}}
      - {given: {pet: Biscuit, vaccine: Lepto, day: 2025-03-10}, refused: true}
      - {given: {pet: Clover, vaccine: Myxo, day: 2025-03-10}, refused: true}

  - id: vet-book-kennel
    request: >-
      book a pet into a kennel, at least one night, no double booking (one can arrive the day another leaves).
      fill in the quote and tell me it, dont bill them yet
    inputs:
      pet: {record: Pets}
      kennel: {record: Kennels}
      arrives: {words: [arrives, arrival, start]}
      leaves: {words: [leaves, departure, end]}
    trials:
      - given: {pet: Miso, kennel: K1, arrives: $today+14, leaves: $today+17}
        inserts: {Stays: [{Pet: Miso, Kennel: K1, Arrives: $today+14, Leaves: $today+17, Quote: 82.5}]}
        returns: {quote: 82.5}
      - given: {pet: Miso, kennel: K1, arrives: $today+9, leaves: $today+10}
        inserts: {Stays: [{Pet: Miso, Kennel: K1, Arrives: $today+9, Leaves: $today+10, Quote: 27.5}]}
        returns: {quote: 27.5}
      - given: {pet: Miso, kennel: K2, arrives: $today+11, leaves: $today+13}
        inserts: {Stays: [{Pet: Miso, Kennel: K2, Arrives: $today+11, Leaves: $today+13, Quote: 80}]}
        returns: {quote: 80}
      - {given: {pet: Miso, kennel: K1, arrives: $today+13, leaves: $today+15}, refused: true}
      - {given: {pet: Miso, kennel: K1, arrives: $today+8, leaves: $today+20}, refused: true}
      - {given: {pet: Miso, kennel: K2, arrives: $today+30, leaves: $today+30}, refused: true}
      - {given: {pet: Miso, kennel: K2, arrives: $today+30, leaves: $today+28}, refused: true}

  - id: vet-new-number
    request: >-
      owner has a new number. it goes in the first Phone and whatever was there moves to the second Phone. if the
      first was blank leave the second alone
    inputs: {owner: {record: Owners}, number: {}}
    trials:
      - given: {owner: Okafor, number: "0161 555 0777"}
        updates: {Owners: {Okafor: {Phone: "0161 555 0777", Old phone: "0161 555 0101"}}}
      - given: {owner: Lindqvist, number: "0161 555 0778"}
        updates: {Owners: {Lindqvist: {Phone: "0161 555 0778", Old phone: "0161 555 0102"}}}
      - given: {owner: Marchetti, number: "0161 555 0779"}
        updates: {Owners: {Marchetti: {Phone: "0161 555 0779"}}}
      - {given: {owner: Nobody, number: "0161 555 0780"}, refused: true}

  - id: vet-overdue
    request: >-
      need a call list command. i pick a vaccine, get the pets whose latest shot of it is overdue (due today isnt
      overdue, skip ones that never had it, and obviously not dead ones). pet name, owner name, days late. worst first
    inputs: {vaccine: {record: Vaccines}}
    trials:
      - given: {vaccine: Rabies}
        returns: {pets: [{pet: Pepper, owner: Marchetti, late: 60}, {pet: Miso, owner: Lindqvist, late: 5}]}
        ordered: true
      - {given: {vaccine: Bordetella}, returns: {pets: []}}
      - {given: {vaccine: Lepto}, returns: {pets: []}}
