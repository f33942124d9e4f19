# Held-out cases. Expected results are model-labelled.
people: [Lei]
tables:
- name: 车辆
  member_access: write
  columns:
  - {name: 车牌, type: text, unique: true, required: true}
  - {name: 品牌, type: text}
  - {name: 车主, type: text}
- name: 配件
  member_access: write
  columns:
  - {name: 名称, type: text, unique: true, required: true}
  - {name: 单价, type: decimal}
  - {name: 库存, type: integer}
- name: 工单
  member_access: write
  columns:
  - {name: 单号, type: text, unique: true, required: true}
  - {name: 车辆, type: link, table: 车辆}
  - {name: 技师, type: user}
  - {name: 进厂日期, type: date}
  - name: 状态
    type: select
    options: [待修, 维修中, 已完工]
    default: 待修
  - {name: 工时费, type: decimal}
- name: 用料
  member_access: write
  columns:
  - {name: 工单, type: link, table: 工单}
  - {name: 配件, type: link, table: 配件}
  - {name: 数量, type: integer}
records:
  车辆:
  - {车牌: 沪A1001, 品牌: 丰田, 车主: 阿强}
  - {车牌: 沪B2002, 品牌: 比亚迪, 车主: 小梅}
  - {车牌: 沪C3003, 品牌: 丰田, 车主: 小梅}
  - {车牌: 沪D4004, 品牌: 大众, 车主: 大伟}
  - {车牌: 沪E5005, 品牌: 大众, 车主: 小雨}
  配件:
  - {名称: 机油, 单价: 80, 库存: 30}
  - {名称: 刹车片, 单价: 260, 库存: 6}
  - {名称: 雨刷, 单价: 45, 库存: 14}
  - {名称: 电瓶, 单价: 520, 库存: 2}
  - {名称: 火花塞, 单价: 35, 库存: 20}
  工单:
  - {单号: W01, 车辆: 沪A1001, 技师: $Lei, 进厂日期: $today-100, 状态: 已完工, 工时费: 200}
  - {单号: W02, 车辆: 沪B2002, 技师: $colleague, 进厂日期: $today-20, 状态: 已完工, 工时费: 350}
  - {单号: W03, 车辆: 沪A1001, 技师: $Lei, 进厂日期: $today-12, 状态: 已完工, 工时费: 150}
  - {单号: W04, 车辆: 沪C3003, 技师: $Lei, 进厂日期: $today-9, 状态: 维修中, 工时费: 600}
  - {单号: W05, 车辆: 沪D4004, 技师: $colleague, 进厂日期: $today-2, 状态: 待修, 工时费: 120}
  - {单号: W06, 车辆: 沪B2002, 技师: $Lei, 进厂日期: $today-1, 状态: 待修, 工时费: 90}
  用料:
  - {工单: W01, 配件: 机油, 数量: 4}
  - {工单: W01, 配件: 雨刷, 数量: 2}
  - {工单: W02, 配件: 刹车片, 数量: 2}
  - {工单: W03, 配件: 机油, 数量: 5}
  - {工单: W04, 配件: 电瓶, 数量: 1}
  - {工单: W04, 配件: 刹车片, 数量: 1}
cases:
- id: garage-labour
  kind: question
  request: 最近30天进厂的单子，每个师傅工时费合计多少
  answer:
  - [$Lei, 840]
  - [$colleague, 470]
- id: garage-bills
  kind: question
  request: 每张工单连工时带配件一共多少钱，从高到低排
  answer:
  - [W04, 1380]
  - [W02, 870]
  - [W01, 610]
  - [W03, 550]
  - [W05, 120]
  - [W06, 90]
  ordered: true
- id: garage-stuck
  kind: question
  request: 进厂超过一周还没修完的是哪几单
  answer: [W04]
- id: garage-brand
  kind: question
  request: Toyota的车一共开过几张工单
  answer: 3
  picks: [丰田]
- {id: garage-satisfaction, kind: question, request: 客户满意度平均打几分, declined: true}
- id: garage-finished
  kind: do
  request: 沪C3003在修的那单完工了
  updates:
    工单:
      W04: {状态: 已完工}
- id: garage-reassign
  kind: do
  request: Lei请假了，他手上没完工的单都转给我
  updates:
    工单:
      W04: {技师: $me}
      W06: {技师: $me}
- id: garage-use-parts
  kind: do
  request: W05用了4个火花塞，记一下，库存也扣掉
  inserts:
    用料:
    - {工单: W05, 配件: 火花塞, 数量: 4}
  updates:
    配件:
      火花塞: {库存: 16}
- id: garage-which-price
  kind: do
  request: 雨刷要调个价
  must_ask: true
  follow_up: 改成52
  updates:
    配件:
      雨刷: {单价: 52}
- id: garage-take-parts
  kind: build
  request: 搞个领料功能：选工单、选配件、填数量，自动记用料并扣库存，库存不够不让领
  checks:
  - inputs:
      job: {record: 工单}
      part: {record: 配件}
      quantity: {}
    trials:
    - given: {job: W06, part: 电瓶, quantity: 2}
      inserts:
        用料:
        - {工单: W06, 配件: 电瓶, 数量: 2}
      updates:
        配件:
          电瓶: {库存: 0}
    - given: {job: W06, part: 电瓶, quantity: 3}
      refused: true
- {id: garage-camera, kind: build, request: 让门口的摄像头自动认车牌然后抬杆，摄像头是老式的，不联网也没接口, declined: true}
