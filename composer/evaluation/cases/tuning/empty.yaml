# A room with no tables. Expected results are model-labelled.
cases:
  - id: empty-mileage
    request: log a trip - where to and how many km. work out the refund at 0.35 a km and store it too
    inputs: {place: {}, distance: {}, day: {optional: true}}
    trials:
      - before: [{place: Leeds, distance: 100, day: $today}]
        given: {place: York, distance: 42, day: $today}
        rows: [{place: Leeds, km: 100, refund: 35}, {place: York, km: 42, refund: 14.7}]
      - {given: {place: York, distance: -4, day: $today}, refused: true}

  - id: empty-stamps
    request: 集點卡:輸入客人電話就加一點,新客人自動建檔,滿三點就歸零並告訴我可以兌換
    inputs: {phone: {}}
    trials:
      - before: [{phone: "0911000001"}, {phone: "0911000002"}]
        given: {phone: "0911000001"}
        rows: [{phone: "0911000001", points: 2}, {phone: "0911000002", points: 1}]
      - before: [{phone: "0911000001"}, {phone: "0911000001"}]
        given: {phone: "0911000001"}
        rows: [{phone: "0911000001", points: 0}]

  - id: empty-weather
    request: whats the weather in taipei tomorrow
    declined: true

  - id: empty-tidy-list-workflow
    kind: workflow
    request: make a workflow with no AI steps that asks me for a list, one item per line, drops the repeats and shouts it back in capitals
    trials:
      - {answers: ["tea\njam\ntea"], equals: "TEA\nJAM"}
      - {input: go, answers: ["b\na\nb\na\nc"], equals: "B\nA\nC"}

  - id: empty-translate-workflow
    kind: workflow
    request: >-
      Translate "good morning" into French and German at the same time with two translators, then let me approve
      before you hand over both.
    trials:
      - {answers: [true], contains: [bonjour, guten morgen]}

  - id: empty-plain-question
    kind: workflow
    request: 一打雞蛋吃掉五顆還剩幾顆?用阿拉伯數字回答
    declined: true
    trials: [{contains: ["7"]}]
