# A cram school, in Traditional Chinese. Expected results are model-labelled.
tables:
  - name: 學生
    columns:
      - {name: 姓名, type: text, unique: true}
      - {name: 剩餘堂數, type: integer, default: 0}
      - {name: 舊生, type: boolean}
  - name: 班級
    columns:
      - {name: 班名, type: text, unique: true}
      - {name: 名額, type: integer, required: true}
      - {name: 學費, type: integer, required: true}
  - name: 報名
    columns:
      - {name: 學生, type: link, table: 學生}
      - {name: 班級, type: link, table: 班級}
      - {name: 狀態, type: select, options: [正取, 候補, 已退班]}
      - {name: 報名日, type: date}
      - {name: 應繳, type: integer}
  - name: 考試
    columns:
      - {name: 名稱, type: text, unique: true}
      - {name: 滿分, type: integer, required: true}
  - name: 成績
    columns:
      - {name: 學生, type: link, table: 學生}
      - {name: 考試, type: link, table: 考試}
      - {name: 分數, type: integer}
  - name: 請假單
    columns:
      - {name: 學生, type: link, table: 學生}
      - {name: 日期, type: date}
      - {name: 事由, type: text}
      - {name: 經手人, type: user}
records:
  學生:
    - {姓名: 林小安, 剩餘堂數: 8, 舊生: true}
    - {姓名: 陳品妤, 剩餘堂數: 1, 舊生: false}
    - {姓名: 黃柏翰, 剩餘堂數: 0}
    - {姓名: 吳思妍, 剩餘堂數: 4, 舊生: true}
    - {姓名: 張宇恩, 剩餘堂數: 6}
  班級:
    - {班名: 國二數學, 名額: 2, 學費: 6000}
    - {班名: 作文, 名額: 2, 學費: 3335}
  報名:
    - {學生: 林小安, 班級: 國二數學, 狀態: 正取, 報名日: $today-30, 應繳: 5100}
    - {學生: 陳品妤, 班級: 國二數學, 狀態: 正取, 報名日: $today-28, 應繳: 6000}
    - {學生: 黃柏翰, 班級: 國二數學, 狀態: 候補, 報名日: $today-5, 應繳: 6000}
    - {學生: 吳思妍, 班級: 國二數學, 狀態: 候補, 報名日: $today-9, 應繳: 5100}
    - {學生: 陳品妤, 班級: 作文, 狀態: 正取, 報名日: $today-20, 應繳: 3335}
    - {學生: 黃柏翰, 班級: 作文, 狀態: 已退班, 報名日: $today-21, 應繳: 3335}
  考試: [{名稱: 第一次週考, 滿分: 100}, {名稱: 單字小考, 滿分: 20}]
  成績:
    - {學生: 林小安, 考試: 第一次週考, 分數: 72}
    - {學生: 陳品妤, 考試: 第一次週考, 分數: 55}
    - {學生: 黃柏翰, 考試: 第一次週考}
    - {學生: 林小安, 考試: 單字小考, 分數: 11}
  請假單: [{學生: 吳思妍, 日期: $today+3, 事由: 校外教學, 經手人: $me}]
commands:
  - name: 請假
    visibility: chatroom
    definition:
      version: 2
      inputs:
        - {name: student, label: 學生, type: link, table: 學生}
        - {name: day, label: 日期, type: date}
        - {name: reason, label: 事由, type: text, required: false}
      steps:
        - {kind: find, name: same_day, table: 請假單, where: $row.學生 = $input.student and $row.日期 = $input.day}
        - {kind: assert, that: is_empty($same_day), message: 這天已經請過假了}
        - {kind: insert, table: 請假單, values: {學生: $input.student, 日期: $input.day, 事由: $input.reason, 經手人: $user}}

cases:
  - id: cram-enrol
    request: 學生報名，滿了就排候補。舊生學費打85折，零頭捨去，候補也先算好應繳。同一班不能重複報，退過班的可以再報（另開一筆）
    inputs: {student: {record: 學生}, class: {record: 班級}}
    trials:
      - given: {student: 林小安, class: 作文}
        inserts: {報名: [{學生: 林小安, 班級: 作文, 狀態: 正取, 報名日: $today, 應繳: 2834}]}
      - given: {student: 張宇恩, class: 國二數學}
        inserts: {報名: [{學生: 張宇恩, 班級: 國二數學, 狀態: 候補, 報名日: $today, 應繳: 6000}]}
      - before: [{student: 黃柏翰, class: 作文}]
        given: {student: 吳思妍, class: 作文}
        inserts:
          報名:
            - {學生: 黃柏翰, 班級: 作文, 狀態: 正取, 報名日: $today, 應繳: 3335}
            - {學生: 吳思妍, 班級: 作文, 狀態: 候補, 報名日: $today, 應繳: 2834}
      - {given: {student: 陳品妤, class: 作文}, refused: true}
      - {given: {student: 黃柏翰, class: 國二數學}, refused: true}

  - id: cram-withdraw
    request: 退班：選學生跟班級，有空出位子的話讓最早報名的候補遞補上來
    inputs: {student: {record: 學生}, class: {record: 班級}}
    trials:
      - given: {student: 陳品妤, class: 國二數學}
        updates: {報名: {"#2": {狀態: 已退班}, "#4": {狀態: 正取}}}
      - given: {student: 黃柏翰, class: 國二數學}
        updates: {報名: {"#3": {狀態: 已退班}}}
      - given: {student: 陳品妤, class: 作文}
        updates: {報名: {"#5": {狀態: 已退班}}}
      - {given: {student: 黃柏翰, class: 作文}, refused: maybe}
      - {given: {student: 張宇恩, class: 國二數學}, refused: maybe}

  - id: cram-marks
    request: 一次登錄一場考試很多人的分數，每人每場只留一筆，補考的取高分。有人超過滿分或是負的就整批不要存
    inputs:
      exam: {record: 考試}
      marks: {fields: {student: {record: 學生}, score: {}}}
    trials:
      - given:
          exam: 第一次週考
          marks:
            - {student: 林小安, score: 60}
            - {student: 陳品妤, score: 100}
            - {student: 黃柏翰, score: 48}
            - {student: 吳思妍, score: 0}
        updates: {成績: {"#2": {分數: 100}, "#3": {分數: 48}}}
        inserts: {成績: [{學生: 吳思妍, 考試: 第一次週考, 分數: 0}]}
      - given: {exam: 單字小考, marks: [{student: 林小安, score: 20}, {student: 陳品妤, score: 9}]}
        updates: {成績: {"#4": {分數: 20}}}
        inserts: {成績: [{學生: 陳品妤, 考試: 單字小考, 分數: 9}]}
      - {given: {exam: 單字小考, marks: [{student: 陳品妤, score: 15}, {student: 林小安, score: 21}]}, refused: true}
      - {given: {exam: 第一次週考, marks: [{student: 張宇恩, score: -1}]}, refused: true}

  - id: cram-late-leave
    request: 請假那個改一下，過去的日期不能請，當天才請的要扣一堂，沒堂數可扣還是讓他請但不要變負的
    edits: 請假
    inputs: {student: {record: 學生}, day: {}, reason: {}}
    trials:
      - given: {student: 林小安, day: $today+1}
        inserts: {請假單: [{學生: 林小安, 日期: $today+1, 經手人: $me}]}
      - given: {student: 陳品妤, day: $today, reason: 發燒}
        by: $colleague
        inserts: {請假單: [{學生: 陳品妤, 日期: $today, 事由: 發燒, 經手人: $colleague}]}
        updates: {學生: {陳品妤: {剩餘堂數: 0}}}
      - given: {student: 黃柏翰, day: $today}
        inserts: {請假單: [{學生: 黃柏翰, 日期: $today, 經手人: $me}]}
      - {given: {student: 林小安, day: $today-1}, refused: true}
      - {given: {student: 吳思妍, day: $today+3}, refused: true}
