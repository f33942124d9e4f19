# Held-out cases. Expected results are model-labelled.
tables:
- name: Owners
  member_access: write
  columns:
  - {name: Name, type: text, unique: true, required: true}
  - {name: Phone, type: text}
- name: Pets
  member_access: write
  columns:
  - {name: Name, type: text, unique: true, required: true}
  - {name: Owner, type: link, table: Owners}
  - name: Species
    type: select
    options: [Dog, Cat, Rabbit]
  - {name: Weight kg, type: decimal}
  - {name: Vaccination expires, type: date}
- name: Stays
  member_access: write
  columns:
  - {name: Ref, type: text, unique: true, required: true}
  - {name: Pet, type: link, table: Pets}
  - {name: Arrives, type: date}
  - {name: Leaves, type: date}
  - {name: Nightly rate, type: decimal}
- name: Grooming
  member_access: write
  columns:
  - {name: Pet, type: link, table: Pets}
  - {name: Date, type: date}
  - name: Service
    type: select
    options: [Bath, Trim, Nails]
  - {name: Price, type: decimal}
records:
  Owners:
  - {Name: Iris, Phone: 555-0101}
  - {Name: Tom, Phone: 555-0102}
  - {Name: Priya}
  - {Name: Hugo, Phone: 555-0104}
  Pets:
  - {Name: Biscuit, Owner: Iris, Species: Dog, Weight kg: 12, Vaccination expires: $today+100}
  - {Name: Mochi, Owner: Iris, Species: Cat, Weight kg: 4.2, Vaccination expires: $today-5}
  - {Name: Rex, Owner: Tom, Species: Dog, Weight kg: 34, Vaccination expires: $today-30}
  - {Name: Luna, Owner: Priya, Species: Cat, Weight kg: 3.6, Vaccination expires: $today+40}
  - {Name: Pepper, Owner: Priya, Species: Dog, Weight kg: 21.5, Vaccination expires: $today+300}
  - {Name: Clover, Owner: Priya, Species: Rabbit, Weight kg: 2, Vaccination expires: $today-60}
  Stays:
  - {Ref: S1, Pet: Biscuit, Arrives: $today-40, Leaves: $today-35, Nightly rate: 30}
  - {Ref: S2, Pet: Rex, Arrives: $today-3, Leaves: $today+2, Nightly rate: 38}
  - {Ref: S3, Pet: Luna, Arrives: $today-1, Leaves: $today+6, Nightly rate: 20}
  - {Ref: S4, Pet: Mochi, Arrives: $today+3, Leaves: $today+7, Nightly rate: 20}
  - {Ref: S5, Pet: Biscuit, Arrives: $today+3, Leaves: $today+10, Nightly rate: 30}
  - {Ref: S6, Pet: Rex, Arrives: $today-90, Leaves: $today-80, Nightly rate: 35}
  - {Ref: S7, Pet: Pepper, Arrives: $today+21, Leaves: $today+24, Nightly rate: 34}
  Grooming:
  - {Pet: Biscuit, Date: $today-36, Service: Bath, Price: 25}
  - {Pet: Biscuit, Date: $today-10, Service: Trim, Price: 40}
  - {Pet: Rex, Date: $today-82, Service: Bath, Price: 35}
  - {Pet: Pepper, Date: $today-4, Service: Nails, Price: 12}
  - {Pet: Rex, Date: $today+1, Service: Bath, Price: 35}
  - {Pet: Luna, Date: $today+1, Service: Nails, Price: 10}
  - {Pet: Pepper, Date: $today+5, Service: Trim, Price: 45}
cases:
- id: kennels-in-now
  kind: question
  request: who's staying with us right now
  answer: [Rex, Luna]
- id: kennels-jabs
  kind: question
  request: any pets with a stay still to start whose jabs have already run out?
  answer: [Mochi]
- {id: kennels-stay-value, kind: question, request: whats stay S5 going to cost them, answer: 210}
- id: kennels-owner-value
  kind: question
  request: total per owner, boarding plus grooming in one figure, past and booked
  answer:
  - [Iris, 505]
  - [Tom, 610]
  - [Priya, 309]
  - [Hugo, 0]
  also:
  - - [Iris, 505]
    - [Tom, 610]
    - [Priya, 309]
- id: kennels-several-pets
  kind: question
  request: owners with more than one pet
  answer: [Priya, Iris]
- id: kennels-species
  kind: question
  request: pie of how many pets we have of each kind
  answer:
  - [Dog, 3]
  - [Cat, 2]
  - [Rabbit, 1]
  chart: pie
  then:
  - request: now count stays instead of pets, bars
    answer:
    - [Dog, 5]
    - [Cat, 2]
    also:
    - - [Dog, 5]
      - [Cat, 2]
      - [Rabbit, 0]
    chart: bar
- {id: kennels-dog-weight, kind: question, request: 狗狗平均幾公斤？, answer: 22.5}
- {id: kennels-unknown-pet, kind: question, request: when do the jabs expire for our guest Waffles, no_match: true}
- {id: kennels-food, kind: question, request: how many kilos of kibble did we get through last month, declined: true}
- id: kennels-book
  kind: do
  request: book Pepper in as S8, arriving tomorrow for 4 nights at 34 a night
  inserts:
    Stays:
    - {Ref: S8, Pet: Pepper, Arrives: $today+1, Leaves: $today+5, Nightly rate: 34}
- id: kennels-new-client
  kind: do
  request: new client Wren 555-0177, has a cat called Fig, 5.1kg
  inserts:
    Owners:
    - {Name: Wren, Phone: 555-0177}
    Pets:
    - {Name: Fig, Owner: Wren, Species: Cat, Weight kg: 5.1}
- id: kennels-groomer-off
  kind: do
  request: groomer's sick, move all of tomorrows grooming to the day after
  updates:
    Grooming:
      '#5': {Date: $today+2}
      '#6': {Date: $today+2}
- id: kennels-longer
  kind: do
  request: Rex這次要多住兩晚（現在正在住的那筆）
  updates:
    Stays:
      S2: {Leaves: $today+4}
- id: kennels-discount
  kind: do
  request: take 10% off the nightly rate on Iris's stays that haven't started yet
  card: leave
  then:
  - {request: 'hang on, how many stays is that?', answer: 2}
  - updates:
      Stays:
        S4: {Nightly rate: 18.0}
        S5: {Nightly rate: 27.0}
- id: kennels-nails
  kind: do
  request: Clover is having her nails done today, 8 quid, log it
  inserts:
    Grooming:
    - {Pet: Clover, Date: $today, Service: Nails, Price: 8}
- {id: kennels-refund, kind: do, request: send 50 from our bank account back to Tom's card, declined: true}
- id: kennels-nights
  kind: build
  request: can stays show the number of nights and the total price automatically
  checks:
  - table: Stays
    rows:
    - [S1, 5, 150]
    - [S2, 5, 190]
    - [S3, 7, 140]
    - [S4, 4, 80]
    - [S5, 7, 210]
    - [S6, 10, 350]
    - [S7, 3, 102]
- id: kennels-new-service
  kind: build
  request: we do Teeth now as a grooming service, add it. and Trim should be called Haircut, old ones too
  checks:
  - table: Grooming
    insert: {Pet: Rex, Date: $today, Service: Teeth, Price: 18}
  - table: Grooming
    rows:
    - [Biscuit, Bath, 25]
    - [Biscuit, Haircut, 40]
    - [Rex, Bath, 35]
    - [Pepper, Nails, 12]
    - [Rex, Bath, 35]
    - [Luna, Nails, 10]
    - [Pepper, Haircut, 45]
    - [Rex, Teeth, 18]
- id: kennels-morning
  kind: build
  request: every weekday at 8am remind me to check the water bowls
  checks:
  - {schedule: 0 8 * * 1-5}
