# An evening school, in Simplified Chinese. Expected results are model-labelled.
tables:
  - name: 学员
    columns:
      - {name: 学号, type: text, required: true, unique: true}
      - {name: 姓名, type: text, required: true}
      - {name: 余额, type: decimal, required: true, default: 0}
      - {name: 手机, type: text}
      - {name: 邮箱, type: text}
  - name: 课程
    columns:
      - {name: 名称, type: text, required: true, unique: true}
      - {name: 学费, type: decimal, required: true}
      - {name: 名额, type: integer, required: true}
  - name: 报名
    columns:
      - {name: 编号, type: autonumber, prefix: E}
      - {name: 学员, type: link, table: 学员, required: true}
      - {name: 课程, type: link, table: 课程, required: true}
      - {name: 状态, type: select, options: [在读, 候补, 退课], required: true}
      - {name: 成绩, type: integer}

records:
  学员:
    - {学号: S1, 姓名: 学员甲, 余额: 500, 手机: "13800000001", 邮箱: s1@example.com}
    - {学号: S2, 姓名: 学员乙, 余额: 80}
    - {学号: S3, 姓名: 学员丙, 余额: 300}
    - {学号: S4, 姓名: 学员丁, 余额: 1000}
  课程: [{名称: 书法, 学费: 200, 名额: 1}, {名称: 围棋, 学费: 100, 名额: 4}, {名称: 陶艺, 学费: 150, 名额: 2}]
  报名:
    - {学员: S1, 课程: 书法, 状态: 在读}
    - {学员: S3, 课程: 书法, 状态: 候补}
    - {学员: S2, 课程: 书法, 状态: 候补}
    - {学员: S1, 课程: 围棋, 状态: 在读, 成绩: 90}
    - {学员: S2, 课程: 围棋, 状态: 在读, 成绩: 55}
    - {学员: S3, 课程: 围棋, 状态: 在读}

commands:
  - name: 充值
    visibility: chatroom
    agent_enabled: true
    definition:
      version: 2
      inputs: [{name: 学号, type: text}, {name: 金额, type: decimal, min: 1}]
      steps:
        - {kind: get, name: student, table: 学员, where: $row.学号 = $input.学号}
        - {kind: update, name: after, table: 学员, row: $student, values: {余额: $row.余额 + $input.金额}}
      output: {余额: $after.余额}

cases:
  - id: school-enrol
    request: 报名:有名额就从余额扣学费,钱不够不让报;满了就进候补,不扣钱。不能重复报
    inputs: {student: {record: 学员}, course: {record: 课程}}
    trials:
      - given: {student: S4, course: 围棋}
        inserts: {报名: [{学员: S4, 课程: 围棋, 状态: 在读}]}
        updates: {学员: {S4: {余额: 900}}}
      - {given: {student: S4, course: 书法}, inserts: {报名: [{学员: S4, 课程: 书法, 状态: 候补}]}}
      - {given: {student: S2, course: 陶艺}, refused: true}
      - {given: {student: S1, course: 围棋}, refused: true}
      - {given: {student: S3, course: 书法}, refused: true}

  - id: school-withdraw
    request: 选一条在读的报名退课,退一半学费。有候补的话最早那个自动转成在读,先不扣他的钱
    inputs: {enrolment: {record: 报名}}
    trials:
      - {given: {enrolment: E1}, updates: {报名: {E1: {状态: 退课}, E2: {状态: 在读}}, 学员: {S1: {余额: 600}}}}
      - {given: {enrolment: E5}, updates: {报名: {E5: {状态: 退课}}, 学员: {S2: {余额: 130}}}}
      - {given: {enrolment: E3}, refused: true}

  - id: school-marks
    request: 批量录一门课的成绩 0-100
    inputs:
      course: {record: 课程}
      marks: {fields: {student: {record: 学员}, mark: {}}}
    trials:
      - given: {course: 围棋, marks: [{student: S3, mark: 100}, {student: S1, mark: 0}]}
        updates: {报名: {E6: {成绩: 100}, E4: {成绩: 0}}}
      - {given: {course: 围棋, marks: [{student: S3, mark: 101}]}, refused: true}
      - {given: {course: 围棋, marks: [{student: S3, mark: 70}, {student: S4, mark: 70}]}, refused: true}

  - id: school-transfer
    request: 学员之间转余额
    inputs:
      giver: {record: 学员, words: [from, source, sender, 转出]}
      taker: {record: 学员, words: [to, target, receiver, 转入]}
      amount: {}
    trials:
      - {given: {giver: S2, taker: S1, amount: 80}, updates: {学员: {S2: {余额: 0}, S1: {余额: 580}}}}
      - {given: {giver: S2, taker: S1, amount: 80.01}, refused: true}
      - {given: {giver: S2, taker: S1, amount: -5}, refused: true}
      - {given: {giver: S1, taker: S1, amount: 5}, refused: maybe}

  - id: school-contact
    request: 改学员的手机和邮箱,没填的那项别动
    inputs:
      student: {record: 学员}
      phone: {words: [phone, mobile, 手机]}
      email: {words: [email, mail, 邮箱]}
    trials:
      - {given: {student: S1, phone: "13900000009"}, updates: {学员: {S1: {手机: "13900000009"}}}}
      - {given: {student: S1, email: new@example.com}, updates: {学员: {S1: {邮箱: new@example.com}}}}

  - id: school-course-figures
    request: 查一门课的平均分和不及格(低于60)的人数,没成绩的不算
    inputs: {course: {record: 课程}}
    trials:
      - {given: {course: 围棋}, returns: {average: 72.5, failing: 1}}
      - {given: {course: 陶艺}, returns: {failing: 0}}

  - id: school-bonus
    request: 充值加个活动:单笔每满500送50
    edits: 充值
    inputs: {student: {record: 学员}, amount: {}}
    trials:
      - {given: {student: S2, amount: 499.99}, updates: {学员: {S2: {余额: 579.99}}}, returns: {balance: 579.99}}
      - {given: {student: S2, amount: 1400}, updates: {学员: {S2: {余额: 1580}}}, returns: {balance: 1580}}

  - id: school-reward
    request: 给表现好的学员发奖励
    must_ask: true
    follow_up: 每一条成绩85分及以上的报名,给那个学员余额加30,不用输入任何东西。
    trials:
      - updates: {学员: {S1: {余额: 530}}}

  - id: school-top-up-workflow
    kind: workflow
    request: 建个流程:先问学号,再问金额,超过1000要我审批,不超过就直接充值
    trials:
      - {answers: [S2, "1000"], updates: {学员: {S2: {余额: 1080}}}}
      - {input: 开始, answers: [S2, "1500", true], updates: {学员: {S2: {余额: 1580}}}}
      - {input: 开始, answers: [S2, "1500", false]}
