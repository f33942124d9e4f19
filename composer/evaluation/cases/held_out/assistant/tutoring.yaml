# Held-out cases. Expected results are model-labelled.
tables:
- name: 學生
  member_access: write
  columns:
  - {name: 姓名, type: text, unique: true, required: true}
  - name: 年級
    type: select
    options: [國一, 國二, 國三]
  - {name: 家長電話, type: text}
  - {name: 剩餘堂數, type: integer}
- name: 班級
  member_access: write
  columns:
  - {name: 班名, type: text, unique: true, required: true}
  - name: 科目
    type: select
    options: [數學, 英文, 理化]
  - {name: 老師, type: user}
  - {name: 人數上限, type: integer}
- name: 報名
  member_access: write
  columns:
  - {name: 學生, type: link, table: 學生}
  - {name: 班級, type: link, table: 班級}
- name: 學費單
  member_access: write
  columns:
  - {name: 單號, type: text, unique: true, required: true}
  - {name: 學生, type: link, table: 學生}
  - {name: 金額, type: integer}
  - {name: 繳費期限, type: date}
  - {name: 已繳, type: boolean, default: false}
- name: 成績
  member_access: write
  columns:
  - {name: 學生, type: link, table: 學生}
  - {name: 班級, type: link, table: 班級}
  - {name: 考試日期, type: date}
  - {name: 分數, type: integer}
- name: 出席
  member_access: write
  columns:
  - {name: 學生, type: link, table: 學生}
  - {name: 班級, type: link, table: 班級}
  - {name: 日期, type: date}
records:
  學生:
  - {姓名: 小安, 年級: 國一, 家長電話: 0900-000-001, 剩餘堂數: 8}
  - {姓名: 小芸, 年級: 國二, 剩餘堂數: 2}
  - {姓名: 阿哲, 年級: 國三, 家長電話: 0900-000-003, 剩餘堂數: 0}
  - {姓名: 佳佳, 年級: 國三, 家長電話: 0900-000-004, 剩餘堂數: 12}
  - {姓名: 小凱, 年級: 國二, 家長電話: 0900-000-005, 剩餘堂數: 3}
  - {姓名: 婷婷, 年級: 國一, 剩餘堂數: 5}
  班級:
  - {班名: 數學A班, 科目: 數學, 老師: $me, 人數上限: 4}
  - {班名: 數學B班, 科目: 數學, 老師: $colleague, 人數上限: 6}
  - {班名: 英文班, 科目: 英文, 老師: $colleague, 人數上限: 5}
  - {班名: 理化班, 科目: 理化, 老師: $me, 人數上限: 8}
  報名:
  - {學生: 小安, 班級: 數學A班}
  - {學生: 小芸, 班級: 數學A班}
  - {學生: 阿哲, 班級: 數學A班}
  - {學生: 阿哲, 班級: 數學B班}
  - {學生: 阿哲, 班級: 英文班}
  - {學生: 佳佳, 班級: 英文班}
  - {學生: 小凱, 班級: 數學B班}
  學費單:
  - {單號: F01, 學生: 小安, 金額: 4800, 繳費期限: $today-40, 已繳: true}
  - {單號: F02, 學生: 小芸, 金額: 3600, 繳費期限: $today-10, 已繳: false}
  - {單號: F03, 學生: 阿哲, 金額: 7200, 繳費期限: $today-25, 已繳: false}
  - {單號: F04, 學生: 阿哲, 金額: 2400, 繳費期限: $today+5, 已繳: false}
  - {單號: F05, 學生: 佳佳, 金額: 6000, 繳費期限: $today-8, 已繳: true}
  - {單號: F06, 學生: 小凱, 金額: 3000, 繳費期限: $today+20, 已繳: false}
  - {單號: F07, 學生: 小芸, 金額: 1200, 繳費期限: $today-50, 已繳: false}
  成績:
  - {學生: 小安, 班級: 數學A班, 考試日期: $today-40, 分數: 70}
  - {學生: 小安, 班級: 數學A班, 考試日期: $today-6, 分數: 88}
  - {學生: 小芸, 班級: 數學A班, 考試日期: $today-6, 分數: 55}
  - {學生: 阿哲, 班級: 數學A班, 考試日期: $today-6, 分數: 91}
  - {學生: 阿哲, 班級: 英文班, 考試日期: $today-4, 分數: 58}
  - {學生: 佳佳, 班級: 英文班, 考試日期: $today-4, 分數: 95}
  - {學生: 佳佳, 班級: 英文班, 考試日期: $today-45, 分數: 60}
  - {學生: 小凱, 班級: 數學B班, 考試日期: $today-3, 分數: 60}
  - {學生: 阿哲, 班級: 數學B班, 考試日期: $today-50, 分數: 73}
  出席:
  - {學生: 小安, 班級: 數學A班, 日期: $today-6}
  - {學生: 佳佳, 班級: 英文班, 日期: $today-4}
commands:
- name: 簽到
  description: 記錄今天的出席，並扣一堂
  visibility: chatroom
  definition:
    version: 2
    inputs:
    - {name: student, type: link, table: 學生}
    - {name: lesson, type: link, table: 班級}
    steps:
    - kind: insert
      table: 出席
      values: {學生: $input.student, 班級: $input.lesson, 日期: $today}
    - kind: update
      table: 學生
      row: $input.student
      values: {剩餘堂數: '$row.[剩餘堂數] - 1'}
cases:
- id: tutoring-overdue
  kind: question
  request: 過期還沒繳的學費總共多少
  answer: 12000
  then:
  - request: 是哪些學生？各多少
    answer:
    - [阿哲, 7200]
    - [小芸, 4800]
- id: tutoring-averages
  kind: question
  request: 各班平均幾分
  answer:
  - [數學A班, 76.0]
  - [英文班, 71.0]
  - [數學B班, 66.5]
  then:
  - request: 只算最近30天的考試
    answer:
    - [數學A班, 78.0]
    - [英文班, 76.5]
    - [數學B班, 60.0]
- id: tutoring-not-enrolled
  kind: question
  request: 誰一個班都還沒報
  answer: [婷婷]
- id: tutoring-seats
  kind: question
  request: 每個班還剩幾個名額啊
  answer:
  - [數學A班, 1]
  - [數學B班, 4]
  - [英文班, 3]
  - [理化班, 8]
- {id: tutoring-maths-heads, kind: question, request: 有上數學的學生共幾位？同一個人不要重複算, answer: 4}
- id: tutoring-my-failing
  kind: question
  request: 我教的班裡面，有誰考過不到60分
  answer: [阿哲]
  by: $colleague
- {id: tutoring-paid-share, kind: question, request: 學費收到幾趴了？用金額算, answer: 38.3}
- {id: tutoring-typhoon, kind: question, request: 明天會不會放颱風假, declined: true}
- id: tutoring-check-in
  kind: do
  request: 佳佳來上英文班了 幫她簽到
  uses: 簽到
  inserts:
    出席:
    - {學生: 佳佳, 班級: 英文班, 日期: $today}
  updates:
    學生:
      佳佳: {剩餘堂數: 11}
- id: tutoring-paid-up
  kind: do
  request: 小芸媽媽剛剛把欠的學費全繳清了
  updates:
    學費單:
      F02: {已繳: true}
      F07: {已繳: true}
- id: tutoring-gift
  kind: do
  request: 國三的每人送2堂
  card: leave
  then:
  - request: 改成送3堂好了
    updates:
      學生:
        阿哲: {剩餘堂數: 3}
        佳佳: {剩餘堂數: 15}
- id: tutoring-transfer
  kind: do
  request: 小凱從數學B班轉到數學A班，直接改他那筆報名就好
  updates:
    報名:
      '#7': {班級: 數學A班}
  then:
  - {request: 弄錯人了，復原, restored: true}
- id: tutoring-marks
  kind: do
  request: 登記今天英文班小考：阿哲72、佳佳89
  inserts:
    成績:
    - {學生: 阿哲, 班級: 英文班, 考試日期: $today, 分數: 72}
    - {學生: 佳佳, 班級: 英文班, 考試日期: $today, 分數: 89}
- {id: tutoring-phone-call, kind: do, request: 幫我打電話給阿哲的媽媽，問她幾點來接, declined: true}
- id: tutoring-rename
  kind: build
  request: 「學費單」改名叫「帳單」，裡面的「繳費期限」改叫「到期日」
  checks:
  - table: 帳單
    columns:
    - types: [date]
      words: [到期日]
  - table: 帳單
    rows:
    - [F01, 4800]
    - [F02, 3600]
    - [F03, 7200]
    - [F04, 2400]
    - [F05, 6000]
    - [F06, 3000]
    - [F07, 1200]
  then:
  - request: 再加一欄「付款方式」，只能選現金或轉帳，已經繳的都先填現金
    checks:
    - table: 帳單
      columns:
      - types: [select]
        words: [付款方式]
    - table: 帳單
      rows:
      - [F01, 現金]
      - [F02, null]
      - [F03, null]
      - [F04, null]
      - [F05, 現金]
      - [F06, null]
      - [F07, null]
- id: tutoring-two-buttons
  kind: build
  request: 做兩個按鈕給櫃台用：一個是加購堂數（選學生、填堂數，加到剩餘堂數就好，不用開單），一個是選一張學費單標成已繳，繳過的要擋掉
  checks:
  - inputs:
      student: {record: 學生}
      count: {}
    trials:
    - given: {student: 小芸, count: 10}
      updates:
        學生:
          小芸: {剩餘堂數: 12}
  - inputs:
      bill: {record: 學費單}
    trials:
    - given: {bill: F03}
      updates:
        學費單:
          F03: {已繳: true}
    - given: {bill: F01}
      refused: true
- id: tutoring-low-mark
  kind: build
  request: 以後只要有人登記不到60分的成績，就通知那個班的老師
  checks:
  - table: 成績
    insert: {學生: 佳佳, 班級: 英文班, 考試日期: $today, 分數: 41}
    notifies: $colleague
