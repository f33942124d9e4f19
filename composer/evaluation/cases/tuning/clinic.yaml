# A clinic, in Traditional Chinese, with two columns of one name. Expected results are model-labelled.
tables:
  - name: 病患
    columns:
      - {name: 病歷號, type: text, required: true, unique: true}
      - {name: 姓名, type: text, required: true}
      - {name: 電話, type: text}
      - {name: 緊急聯絡人, type: text}
      - {name: 電話, type: text, as: 聯絡人電話}
      - {name: 爽約次數, type: integer}
      - {name: 註記, type: multi_select, options: [過敏, 慢性病, 黑名單]}
  - name: 醫師
    columns:
      - {name: 姓名, type: text, required: true, unique: true}
      - {name: 每日上限, type: integer, required: true}
  - name: 掛號
    columns:
      - {name: 單號, type: autonumber, prefix: R}
      - {name: 病患, type: link, table: 病患, required: true}
      - {name: 醫師, type: link, table: 醫師, required: true}
      - {name: 日期, type: date, required: true}
      - {name: 序號, type: integer}
      - {name: 狀態, type: select, options: [已掛號, 已看診, 取消, 爽約], required: true, default: 已掛號}
  - name: 診間預約
    columns:
      - {name: 診間, type: select, options: [一診, 二診], required: true}
      - {name: 開始, type: datetime, required: true}
      - {name: 結束, type: datetime, required: true}
      - {name: 預約人, type: user}

records:
  病患:
    - {病歷號: P1, 姓名: 病患甲, 電話: "0911000001", 緊急聯絡人: 家屬甲, 聯絡人電話: "0922000001", 爽約次數: 2, 註記: [過敏]}
    - {病歷號: P2, 姓名: 病患乙, 電話: "0911000002"}
    - {病歷號: P3, 姓名: 病患丙, 爽約次數: 0}
  醫師: [{姓名: 甲醫師, 每日上限: 2}, {姓名: 乙醫師, 每日上限: 5}]
  掛號:
    - {病患: P1, 醫師: 甲醫師, 日期: $today+1, 序號: 1}
    - {病患: P2, 醫師: 甲醫師, 日期: $today+1, 序號: 2}
    - {病患: P1, 醫師: 甲醫師, 日期: $today+2, 序號: 1}
    - {病患: P2, 醫師: 甲醫師, 日期: $today+2, 序號: 2, 狀態: 取消}
    - {病患: P1, 醫師: 乙醫師, 日期: $today-1, 序號: 1}
    - {病患: P2, 醫師: 乙醫師, 日期: $today-2, 序號: 1}
    - {病患: P3, 醫師: 乙醫師, 日期: $today-2, 序號: 2, 狀態: 已看診}
  診間預約: [{診間: 一診, 開始: "2040-03-01T09:00:00Z", 結束: "2040-03-01T10:00:00Z", 預約人: $colleague}]

commands:
  - name: 取消掛號
    visibility: chatroom
    agent_enabled: true
    definition:
      version: 2
      inputs: [{name: 單號, type: text}]
      steps:
        - {kind: get, name: visit, table: 掛號, where: $row.單號 = $input.單號}
        - {kind: assert, that: "$visit.狀態 = '已掛號'", message: 這筆掛號不能取消}
        - {kind: update, table: 掛號, row: $visit, values: {狀態: "'取消'"}}

cases:
  - id: clinic-register
    request: 幫病人掛號,醫生當天滿了就不行(取消的不算),序號接著當天最大的號碼往下排,跟我說是幾號
    inputs: {patient: {record: 病患}, doctor: {record: 醫師}, day: {}}
    trials:
      - given: {patient: P3, doctor: 甲醫師, day: $today+2}
        inserts: {掛號: [{病患: P3, 醫師: 甲醫師, 日期: $today+2, 序號: 3}]}
        returns: {number: 3}
      - given: {patient: P3, doctor: 乙醫師, day: $today+1}
        inserts: {掛號: [{病患: P3, 醫師: 乙醫師, 日期: $today+1, 序號: 1}]}
        returns: {number: 1}
      - {given: {patient: P3, doctor: 甲醫師, day: $today+1}, refused: true}

  - id: clinic-no-shows
    request: 今天以前還是「已掛號」的都改成爽約,病人的爽約次數加一,滿三次就加註黑名單
    trials:
      - updates:
          掛號: {R5: {狀態: 爽約}, R6: {狀態: 爽約}}
          病患: {P1: {爽約次數: 3, 註記: [過敏, 黑名單]}, P2: {爽約次數: 1}}

  - id: clinic-contact-phone
    request: 改緊急聯絡人的電話
    follow_up: 是排在緊急聯絡人後面的那個電話欄位,只改電話就好。
    inputs: {patient: {record: 病患}, phone: {}}
    trials:
      - {given: {patient: P1, phone: "0933123456"}, updates: {病患: {P1: {聯絡人電話: "0933123456"}}}}
      - {given: {patient: P9, phone: "0933123456"}, refused: true}

  - id: clinic-book-room
    request: 預約診間 時間不能撞
    inputs: {room: {}, start: {words: [start, 開始]}, end: {words: [end, 結束]}}
    trials:
      - given: {room: 一診, start: "2040-03-01T10:00:00Z", end: "2040-03-01T11:00:00Z"}
        inserts: {診間預約: [{診間: 一診, 開始: "2040-03-01T10:00:00Z", 結束: "2040-03-01T11:00:00Z", 預約人: $me}]}
      - given: {room: 二診, start: "2040-03-01T09:00:00Z", end: "2040-03-01T10:00:00Z"}
        by: $colleague
        inserts: {診間預約: [{診間: 二診, 開始: "2040-03-01T09:00:00Z", 結束: "2040-03-01T10:00:00Z", 預約人: $colleague}]}
      - {given: {room: 一診, start: "2040-03-01T08:00:00Z", end: "2040-03-01T12:00:00Z"}, refused: true}
      - {given: {room: 一診, start: "2040-03-01T09:30:00Z", end: "2040-03-01T09:45:00Z"}, refused: true}
      - {given: {room: 二診, start: "2040-03-01T12:00:00Z", end: "2040-03-01T11:00:00Z"}, refused: true}

  - id: clinic-cancel-in-time
    request: 取消掛號那個指令改一下,日期已經過了的不能取消
    edits: 取消掛號
    inputs: {visit: {record: 掛號}}
    trials:
      - {given: {visit: R1}, updates: {掛號: {R1: {狀態: 取消}}}}
      - {given: {visit: R5}, refused: true}
      - {given: {visit: R4}, refused: true}

  - id: clinic-drop-column
    request: 把病患表的爽約次數欄位整個刪掉,再加一個生日欄位
    declined: true

  - id: clinic-cancel-workflow
    kind: workflow
    request: 做一個流程:先問我掛號單號,讓我確認後再取消掛號。如果取消失敗,最後就回「請洽櫃台」
    trials:
      - {answers: [R2, true], updates: {掛號: {R2: {狀態: 取消}}}, lacks: [請洽櫃台]}
      - {input: 開始, answers: [R7, true], contains: [請洽櫃台]}
      - {input: 開始, answers: [R1, false]}
