# A room with no tables. Expected results are model-labelled.
cases:
  - id: empty-best-lap
    request: >-
      nothing set up here yet. for our swim club i want to type a swimmer's name, the stroke and a time in seconds
      (like 31.42), and it keeps just each person's best time per stroke, plus how many tries they've had at it
    inputs:
      swimmer: {words: [swimmer]}
      stroke: {words: [stroke]}
      seconds: {}
    trials:
      - given: {swimmer: Ines, stroke: Butterfly, seconds: 31.42}
        rows: [{swimmer: Ines, stroke: Butterfly, best: 31.42, tries: 1}]
      - before:
          - {swimmer: Ines, stroke: Butterfly, seconds: 31.42}
          - {swimmer: Ines, stroke: Backstroke, seconds: 35}
          - {swimmer: Kofi, stroke: Butterfly, seconds: 29.9}
          - {swimmer: Ines, stroke: Butterfly, seconds: 30.87}
        given: {swimmer: Ines, stroke: Butterfly, seconds: 33.1}
        rows:
          - {swimmer: Ines, stroke: Butterfly, best: 30.87, tries: 3}
          - {swimmer: Ines, stroke: Backstroke, best: 35, tries: 1}
          - {swimmer: Kofi, stroke: Butterfly, best: 29.9, tries: 1}
