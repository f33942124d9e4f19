# A motor pool among 500 tables. Expected results are model-labelled.
filler_tables: 496
tables:
  - name: Drivers
    columns:
      - {name: Name, type: text, unique: true}
      - {name: Licence expires, type: date, required: true}
  - name: Vehicles
    columns:
      - {name: Plate, type: text, unique: true}
      - {name: Keeper, type: link, table: Drivers}
      - {name: Odometer, type: integer, required: true}
      - {name: Service due at km, type: integer}
      - {name: State, type: select, options: [Available, Out, Workshop, Sold]}
  - name: Trips
    columns:
      - {name: Destination, type: text}
      - {name: Vehicle, type: link, table: Vehicles}
      - {name: Left at, type: datetime}
      - {name: Back at, type: datetime}
      - {name: Distance km, type: integer}
  - name: Parking tickets
    columns:
      - {name: Reference, type: text, unique: true}
      - {name: Vehicle, type: link, table: Vehicles}
      - {name: Issued, type: date}
      - {name: Paid, type: boolean}
records:
  Drivers:
    - {Name: Noor, Licence expires: $today+400}
    - {Name: Tomas, Licence expires: $today+30}
    - {Name: Wen, Licence expires: $today-1}
  Vehicles:
    - {Plate: VAN-11, Keeper: Noor, Odometer: 49800, Service due at km: 50000, State: Out}
    - {Plate: VAN-12, Keeper: Noor, Odometer: 12000, State: Out}
    - {Plate: CAR-21, Keeper: Wen, Odometer: 8000, Service due at km: 15000, State: Available}
    - {Plate: CAR-22, Keeper: Noor, Odometer: 190000, State: Sold}
    - {Plate: CAR-23, Odometer: 40, State: Available}
  Trips:
    - {Destination: Harbour, Vehicle: VAN-11, Left at: "2025-05-01T08:00", Back at: "2025-05-01T12:00", Distance km: 64}
    - {Destination: Depot, Vehicle: VAN-11, Left at: "2025-05-02T08:00"}
    - {Destination: Airport, Vehicle: VAN-12, Left at: "2025-05-02T09:00"}
  Parking tickets:
    - {Reference: PT-1, Vehicle: VAN-11, Issued: $today-800, Paid: true}
    - {Reference: PT-2, Vehicle: VAN-11, Issued: $today-800, Paid: false}
    - {Reference: PT-3, Vehicle: CAR-21, Issued: $today-91, Paid: true}
    - {Reference: PT-4, Vehicle: CAR-21, Issued: $today-90, Paid: true}
    - {Reference: PT-5, Vehicle: VAN-12, Issued: $today-200}
    - {Reference: PT-6, Vehicle: VAN-12, Paid: true}

cases:
  - id: fleet-van-back
    request: van's back. plate + odo reading, close off its trip. straight to workshop if it's hit its service km
    inputs: {vehicle: {record: Vehicles}, reading: {}}
    trials:
      - given: {vehicle: VAN-11, reading: 49999}
        updates:
          Vehicles: {VAN-11: {Odometer: 49999, State: Available}}
          Trips: {Depot: {Back at: $now, Distance km: 199}}
      - given: {vehicle: VAN-11, reading: 50000}
        updates:
          Vehicles: {VAN-11: {Odometer: 50000, State: Workshop}}
          Trips: {Depot: {Back at: $now, Distance km: 200}}
      - given: {vehicle: VAN-12, reading: 12075}
        updates:
          Vehicles: {VAN-12: {Odometer: 12075, State: Available}}
          Trips: {Airport: {Back at: $now, Distance km: 75}}
      - {given: {vehicle: CAR-21, reading: 8100}, refused: true}

  - id: fleet-hand-over
    request: 司機交接，把他保管的車全部轉給另一位，賣掉的不用轉。接手的人駕照過期就擋下來。回報轉了幾台
    inputs:
      leaver: {record: Drivers, words: [from, old, outgoing, 原, 交出]}
      taker: {record: Drivers, words: [to, new, incoming, 接手]}
    trials:
      - given: {leaver: Noor, taker: Tomas}
        updates: {Vehicles: {VAN-11: {Keeper: Tomas}, VAN-12: {Keeper: Tomas}}}
        returns: {moved: 2}
      - given: {leaver: Wen, taker: Noor}
        updates: {Vehicles: {CAR-21: {Keeper: Noor}}}
        returns: {moved: 1}
      - {given: {leaver: Noor, taker: Wen}, refused: true}
      - {given: {leaver: Tomas, taker: Noor}, refused: maybe}

  - id: fleet-purge-fines
    request: delete paid parking fines issued more than 90 days ago
    inputs: {days: {optional: true}}
    trials:
      - {given: {days: 90}, deletes: {Parking tickets: [PT-1, PT-3]}}
