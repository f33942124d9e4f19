# Held-out cases. Expected results are model-labelled.
people: [Noor]
tables:
- name: Suppliers
  member_access: write
  columns:
  - {name: Name, type: text, unique: true, required: true}
  - {name: Country, type: text}
- name: Products
  member_access: read
  columns:
  - {name: Name, type: text, unique: true, required: true}
  - name: Category
    type: select
    options: [Coffee, Tea, Equipment]
  - {name: Supplier, type: link, table: Suppliers}
  - {name: Price, type: decimal}
  - {name: Stock, type: integer}
  - {name: Reorder level, type: integer}
- name: Customers
  member_access: write
  columns:
  - {name: Name, type: text, unique: true, required: true}
  - {name: City, type: text}
  - {name: Rep, type: user}
- name: Orders
  member_access: write
  columns:
  - {name: Number, type: text, unique: true, required: true}
  - {name: Customer, type: link, table: Customers}
  - {name: Order date, type: date}
  - name: Status
    type: select
    options: [Open, Shipped]
    default: Open
- name: Order lines
  member_access: write
  columns:
  - {name: Order, type: link, table: Orders}
  - {name: Product, type: link, table: Products}
  - {name: Quantity, type: integer}
  - {name: Unit price, type: decimal}
- name: Payments
  member_access: write
  columns:
  - {name: Customer, type: link, table: Customers}
  - {name: Amount, type: decimal}
  - {name: Paid on, type: date}
- name: Visits
  member_access: write
  columns:
  - {name: Customer, type: link, table: Customers}
  - {name: Date, type: date}
  - {name: Visited by, type: user}
- name: Vans
  member_access: write
  columns:
  - {name: Name, type: text, unique: true, required: true}
  - {name: Mileage, type: integer}
- name: Deliveries
  member_access: write
  columns:
  - {name: Order, type: link, table: Orders}
  - {name: Van, type: link, table: Vans}
  - {name: Date, type: date}
- name: Roasts
  member_access: write
  columns:
  - {name: Batch, type: text, unique: true, required: true}
  - {name: Product, type: link, table: Products}
  - {name: Green kg, type: decimal}
  - {name: Roasted kg, type: decimal}
records:
  Suppliers:
  - {Name: Andes Growers, Country: Peru}
  - {Name: Rift Traders, Country: Kenya}
  - {Name: Leaf House, Country: India}
  - {Name: Boxworks, Country: Poland}
  Products:
  - {Name: House Blend, Category: Coffee, Supplier: Andes Growers, Price: 18, Stock: 40, Reorder level: 20}
  - {Name: Kenya AA, Category: Coffee, Supplier: Rift Traders, Price: 26, Stock: 8, Reorder level: 10}
  - {Name: Decaf, Category: Coffee, Supplier: Andes Growers, Price: 20, Stock: 12, Reorder level: 5}
  - {Name: Assam, Category: Tea, Supplier: Leaf House, Price: 10, Stock: 3, Reorder level: 6}
  - {Name: Masala Chai, Category: Tea, Supplier: Leaf House, Price: 12, Stock: 25, Reorder level: 8}
  - {Name: Paper Filters, Category: Equipment, Supplier: Boxworks, Price: 4, Stock: 30, Reorder level: 50}
  - {Name: Hand Grinder, Category: Equipment, Supplier: Boxworks, Price: 60, Stock: 4, Reorder level: 2}
  Customers:
  - {Name: Harbour Cafe, City: Bristol, Rep: $me}
  - {Name: Mill Bakery, City: Bath, Rep: $Noor}
  - {Name: Station Kiosk, City: Bristol, Rep: $Noor}
  - {Name: Grand Hotel, City: Cardiff, Rep: $me}
  - {Name: Book Nook, City: Bath, Rep: $colleague}
  - {Name: Corner Deli, City: Cardiff, Rep: $colleague}
  Orders:
  - {Number: SO-101, Customer: Harbour Cafe, Order date: '2025-01-14', Status: Shipped}
  - {Number: SO-102, Customer: Mill Bakery, Order date: '2025-01-31', Status: Shipped}
  - {Number: SO-103, Customer: Grand Hotel, Order date: '2025-02-01', Status: Shipped}
  - {Number: SO-104, Customer: Harbour Cafe, Order date: '2025-03-31', Status: Shipped}
  - {Number: SO-105, Customer: Station Kiosk, Order date: '2025-04-01', Status: Shipped}
  - {Number: SO-106, Customer: Grand Hotel, Order date: $today-45, Status: Shipped}
  - {Number: SO-107, Customer: Harbour Cafe, Order date: $today-12, Status: Open}
  - {Number: SO-108, Customer: Mill Bakery, Order date: $today-3, Status: Open}
  - {Number: SO-109, Customer: Station Kiosk, Order date: '2024-02-10', Status: Shipped}
  Order lines:
  - {Order: SO-101, Product: House Blend, Quantity: 10, Unit price: 17}
  - {Order: SO-101, Product: Assam, Quantity: 5, Unit price: 10}
  - {Order: SO-102, Product: Kenya AA, Quantity: 4, Unit price: 25}
  - {Order: SO-103, Product: House Blend, Quantity: 20, Unit price: 16}
  - {Order: SO-103, Product: Paper Filters, Quantity: 30, Unit price: 4}
  - {Order: SO-104, Product: Decaf, Quantity: 6, Unit price: 20}
  - {Order: SO-105, Product: Masala Chai, Quantity: 9, Unit price: 12}
  - {Order: SO-106, Product: Kenya AA, Quantity: 12, Unit price: 26}
  - {Order: SO-107, Product: House Blend, Quantity: 5, Unit price: 18}
  - {Order: SO-107, Product: Masala Chai, Quantity: 3, Unit price: 11}
  - {Order: SO-108, Product: Decaf, Quantity: 2, Unit price: 19.5}
  - {Order: SO-109, Product: Assam, Quantity: 2, Unit price: 9}
  Payments:
  - {Customer: Harbour Cafe, Amount: 220, Paid on: '2025-02-10'}
  - {Customer: Harbour Cafe, Amount: 100, Paid on: '2025-04-20'}
  - {Customer: Mill Bakery, Amount: 100, Paid on: '2025-02-15'}
  - {Customer: Grand Hotel, Amount: 220, Paid on: '2025-03-01'}
  - {Customer: Grand Hotel, Amount: 220, Paid on: '2025-04-01'}
  Visits:
  - {Customer: Harbour Cafe, Date: $today-5, Visited by: $me}
  - {Customer: Harbour Cafe, Date: $today-80, Visited by: $me}
  - {Customer: Harbour Cafe, Date: $today-120, Visited by: $Noor}
  - {Customer: Mill Bakery, Date: $today-90, Visited by: $Noor}
  - {Customer: Book Nook, Date: $today-20, Visited by: $colleague}
  - {Customer: Grand Hotel, Date: $today-50, Visited by: $me}
  Vans:
  - {Name: Blue van, Mileage: 81000}
  - {Name: White van, Mileage: 42000}
  Deliveries:
  - {Order: SO-101, Van: Blue van, Date: '2025-01-16'}
  - {Order: SO-106, Van: White van, Date: $today-43}
  Roasts:
  - {Batch: B1, Product: House Blend, Green kg: 60, Roasted kg: 50}
  - {Batch: B2, Product: Kenya AA, Green kg: 20, Roasted kg: 17}
  - {Batch: B3, Product: House Blend, Green kg: 30, Roasted kg: 26}
  - {Batch: B4, Product: Decaf, Green kg: 10, Roasted kg: 8.5}
commands:
- name: Receive stock
  description: Adds a supplier delivery to stock
  visibility: chatroom
  definition:
    version: 2
    inputs:
    - {name: product, type: link, table: Products}
    - {name: quantity, type: integer, min: 1}
    steps:
    - kind: update
      table: Products
      row: $input.product
      values: {Stock: $row.Stock + $input.quantity}
- name: Ship order
  description: Marks an order shipped and logs its delivery for today
  visibility: chatroom
  definition:
    version: 2
    inputs:
    - {name: order, type: link, table: Orders}
    - {name: van, type: link, table: Vans}
    steps:
    - kind: update
      table: Orders
      row: $input.order
      values: {Status: '''Shipped'''}
    - kind: insert
      table: Deliveries
      values: {Order: $input.order, Van: $input.van, Date: $today}
cases:
- id: roastery-running-low
  kind: question
  request: whats below its reorder level
  answer: [Kenya AA, Assam, Paper Filters]
- id: roastery-category-sales
  kind: question
  request: sales value by category, all time
  answer:
  - [Coffee, 1151.0]
  - [Tea, 209]
  - [Equipment, 120]
  then:
  - request: just for our Bristol customers
    answer:
    - [Coffee, 380]
    - [Tea, 209]
- id: roastery-top-three
  kind: question
  request: top 3 custmers by total order value, biggest first, with the amounts
  answer:
  - [Grand Hotel, 752]
  - [Harbour Cafe, 463]
  - [Mill Bakery, 139.0]
  ordered: true
- id: roastery-first-quarter
  kind: question
  request: order value per month for Q1 2025 as a line chart pls
  answer:
  - [2025-01, 320]
  - [2025-02, 440]
  - [2025-03, 120]
  chart: line
- id: roastery-owing
  kind: question
  request: who still owes us and how much? everything they ordered minus everything they paid
  answer:
  - [Harbour Cafe, 143]
  - [Mill Bakery, 39.0]
  - [Station Kiosk, 126]
  - [Grand Hotel, 312]
- id: roastery-unvisited
  kind: question
  request: which customers has nobody been to see in the last 60 days
  answer: [Mill Bakery, Station Kiosk, Corner Deli]
- {id: roastery-tea-share, kind: question, request: what % of our sales value is tea, answer: 14.12}
- {id: roastery-average-order, kind: question, request: 'how much is an order worth on average?', answer: 164.44}
- id: roastery-orders-and-visits
  kind: question
  request: for every customer give me number of orders and number of visits, zeros too
  answer:
  - [Harbour Cafe, 3, 3]
  - [Mill Bakery, 2, 1]
  - [Station Kiosk, 2, 0]
  - [Grand Hotel, 2, 1]
  - [Book Nook, 0, 1]
  - [Corner Deli, 0, 0]
- id: roastery-coffee-no-tea
  kind: question
  request: who has bought coffee from us but never any tea
  answer: [Grand Hotel, Mill Bakery]
- {id: roastery-rival-prices, kind: question, request: what are the other roasters in town charging for espresso beans these days, declined: true}
- id: roastery-delivery-in
  kind: do
  request: 24 more kenya aa just came in
  uses: Receive stock
  updates:
    Products:
      Kenya AA: {Stock: 32}
- id: roastery-ship
  kind: do
  request: SO-107 is going out now on the white van
  by: $colleague
  uses: Ship order
  updates:
    Orders:
      SO-107: {Status: Shipped}
  inserts:
    Deliveries:
    - {Order: SO-107, Van: White van, Date: $today}
- id: roastery-price-rise
  kind: do
  request: put everything from Andes Growers up 5%
  updates:
    Products:
      House Blend: {Price: 18.9}
      Decaf: {Price: 21.0}
  then:
  - {request: 'oops no, put it back', restored: true}
- id: roastery-new-order
  kind: do
  request: 'new order SO-110 for Book Nook, today: 3 Decaf and 2 Assam at our normal prices'
  inserts:
    Orders:
    - {Number: SO-110, Customer: Book Nook, Order date: $today, Status: Open}
    Order lines:
    - {Order: SO-110, Product: Decaf, Quantity: 3, Unit price: 20}
    - {Order: SO-110, Product: Assam, Quantity: 2, Unit price: 10}
- id: roastery-handover
  kind: do
  request: I'm taking over Noor's customers in Bath
  updates:
    Customers:
      Mill Bakery: {Rep: $me}
- id: roastery-remove-order
  kind: do
  request: SO-108 was entered by mistake, delete it and its lines
  deletes:
    Orders: [SO-108]
    Order lines: ['#11']
- {id: roastery-member-price, kind: do, request: drop the hand grinder price to 45, by: $colleague, refused: true}
- id: roastery-order-total
  kind: build
  request: I want each order to show its total, always up to date
  checks:
  - table: Orders
    rows:
    - [SO-103, 440]
    - [SO-106, 312]
    - [SO-101, 220]
    - [SO-107, 123]
    - [SO-104, 120]
    - [SO-105, 108]
    - [SO-102, 100]
    - [SO-108, 39.0]
    - [SO-109, 18]
  - table: Order lines
    insert: {Order: SO-108, Product: Assam, Quantity: 1, Unit price: 10}
  - table: Orders
    rows:
    - [SO-103, 440]
    - [SO-106, 312]
    - [SO-101, 220]
    - [SO-107, 123]
    - [SO-104, 120]
    - [SO-105, 108]
    - [SO-102, 100]
    - [SO-108, 49.0]
    - [SO-109, 18]
- id: roastery-terms
  kind: build
  request: add a "Credit days" number to customers. fill in 45 for the Cardiff ones and 14 for all the rest
  checks:
  - table: Customers
    columns:
    - types: [integer, decimal]
      words: [credit]
  - table: Customers
    rows:
    - [Harbour Cafe, 14]
    - [Mill Bakery, 14]
    - [Station Kiosk, 14]
    - [Grand Hotel, 45]
    - [Book Nook, 14]
    - [Corner Deli, 45]
- id: roastery-dashboard
  kind: build
  request: 'make me a dashboard: bar chart of sales value per category and a pie of how many orders are in each status'
  checks:
  - view:
    - [Coffee, 1151.0]
    - [Tea, 209]
    - [Equipment, 120]
    chart: bar
    on_dashboard: true
  - view:
    - [Shipped, 7]
    - [Open, 2]
    chart: pie
    on_dashboard: true
