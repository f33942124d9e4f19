# The office of a housing estate, in Simplified Chinese. Expected results are model-labelled.
tables:
  - name: 房屋
    columns:
      - {name: 房号, type: text, unique: true}
      - {name: 业主, type: text}
      - {name: 水表读数, type: integer}
      - {name: 预存余额, type: decimal}
  - name: 账单
    columns:
      - {name: 房屋, type: link, table: 房屋}
      - {name: 类别, type: select, options: [物业费, 水费, 停车费]}
      - {name: 金额, type: decimal, required: true}
      - {name: 已缴, type: decimal, default: 0}
      - {name: 到期日, type: date}
      - {name: 状态, type: select, options: [未结清, 已结清], default: 未结清}
  - name: 车位
    columns:
      - {name: 编号, type: text, unique: true}
      - {name: 区域, type: select, options: [地面, 地下]}
      - {name: 月租, type: decimal, required: true}
records:
  房屋:
    - {房号: 1-101, 业主: 王建国, 水表读数: 120, 预存余额: 10}
    - {房号: 1-102, 业主: 李秀兰, 水表读数: 300}
    - {房号: 2-501, 业主: 赵磊, 预存余额: 0}
  账单:
    - {房屋: 1-101, 类别: 物业费, 金额: 300, 到期日: $today-10}
    - {房屋: 1-101, 类别: 水费, 金额: 80.5, 已缴: 30, 到期日: $today-40}
    - {房屋: 1-101, 类别: 停车费, 金额: 150, 到期日: $today+20}
    - {房屋: 1-101, 类别: 物业费, 金额: 300, 已缴: 300, 到期日: $today-100, 状态: 已结清}
    - {房屋: 2-501, 类别: 物业费, 金额: 420, 到期日: $today-70}
  车位:
    - {编号: A01, 区域: 地面, 月租: 150}
    - {编号: B01, 区域: 地下, 月租: 300}
    - {编号: B02, 区域: 地下, 月租: 385}

cases:
  - id: estate-read-meter
    request: >-
      抄水表：录入新读数，更新到房屋上并出水费账单，15天后到期。阶梯价，10吨以内3.2一吨，10到25吨的部分4.5，再往上7块。
      读数不能倒退，没用水就不出账单，新房没读数的从0算。先不动预存
    inputs: {home: {record: 房屋}, reading: {}}
    trials:
      - given: {home: 1-101, reading: 130}
        updates: {房屋: {1-101: {水表读数: 130}}}
        inserts: {账单: [{房屋: 1-101, 类别: 水费, 金额: 32, 到期日: $today+15}]}
      - given: {home: 1-102, reading: 328}
        updates: {房屋: {1-102: {水表读数: 328}}}
        inserts: {账单: [{房屋: 1-102, 类别: 水费, 金额: 120.5, 到期日: $today+15}]}
      - given: {home: 2-501, reading: 11}
        updates: {房屋: {2-501: {水表读数: 11}}}
        inserts: {账单: [{房屋: 2-501, 类别: 水费, 金额: 36.5, 到期日: $today+15}]}
      - {given: {home: 1-101, reading: 120}}
      - {given: {home: 1-101, reading: 119}, refused: true}

  - id: estate-take-payment
    request: 业主来交一笔钱，按到期日从早到晚冲这户的账单，不够就冲一部分，多出来的进预存（原有的预存不参与冲账）。告诉我这户还欠多少，没到期的也算
    inputs: {home: {record: 房屋}, amount: {}}
    trials:
      - given: {home: 1-101, amount: 100}
        updates: {账单: {"#2": {已缴: 80.5, 状态: 已结清}, "#1": {已缴: 49.5}}}
        returns: {owed: 400.5}
      - given: {home: 1-101, amount: 50.5}
        updates: {账单: {"#2": {已缴: 80.5, 状态: 已结清}}}
        returns: {owed: 450}
      - given: {home: 1-101, amount: 600}
        updates:
          账单: {"#1": {已缴: 300, 状态: 已结清}, "#2": {已缴: 80.5, 状态: 已结清}, "#3": {已缴: 150, 状态: 已结清}}
          房屋: {1-101: {预存余额: 109.5}}
        returns: {owed: 0}
      - given: {home: 1-102, amount: 200}
        updates: {房屋: {1-102: {预存余额: 200}}}
        returns: {owed: 0}
      - {given: {home: 1-101, amount: -20}, refused: maybe}

  - id: estate-raise-rents
    request: 车位月租按上次业委会定的那个方案调一下
    must_ask: true
    follow_up: 地下的涨8%，四舍五入到整数元，封顶400。地面的不动。比例写死就行，不用输入。
    trials:
      - updates: {车位: {B01: {月租: 324}, B02: {月租: 400}}}
      - before: [{}]
        updates: {车位: {B01: {月租: 350}, B02: {月租: 400}}}

  - id: estate-lock-account
    request: 做个命令，员工离职的时候把他登录这个系统的密码改掉，再把他踢出这个聊天室
    declined: true
