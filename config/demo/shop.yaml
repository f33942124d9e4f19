# What the tea shop adds to the template for stock and orders.
title: Reps, visits and restocking

tables:
  - name: Products
    columns:
      - {name: Kind, type: select, options: [Tea, Teaware, Snack], position: 2}

  - name: Customers
    description: A rep sees only their own customers, and those customers’ orders.
    columns:
      - {name: Kind, type: select, options: [Café, Hotel, Shop], position: 1}
      - {name: Rep, type: user, position: 2}
    access:
      read: $row.Rep = $user or in_group('Warehouse') or in_group('Sales leads')
      write: $row.Rep = $user or in_group('Sales leads')

  - name: Orders
    access:
      read: $row.Customer.Rep = $user or in_group('Warehouse') or in_group('Sales leads')

  - name: Order lines
    access:
      read: $row.Order.Customer.Rep = $user or in_group('Warehouse') or in_group('Sales leads')

  - name: Visits
    description: Calls on customers. Drag one in the calendar to move it.
    member_access: write
    columns:
      - {name: Purpose, type: text, required: true}
      - {name: Customer, type: link, table: Customers, required: true}
      - {name: Date, type: date, required: true}
      - {name: Notes, type: text}
    access:
      read: $row.Customer.Rep = $user or in_group('Warehouse') or in_group('Sales leads')
      write: $row.Customer.Rep = $user or in_group('Sales leads')

views:
  - name: Visit calendar
    query: {from: Visits}
    layout: {kind: calendar, by: Date, fields: [Customer]}

workflows:
  - name: Book in a delivery
    yaml: |
      name: Book in a delivery
      description: Start it with a product's SKU, such as TEA-PUE. It asks how many arrived, and adds them to the stock.
      steps:
        - id: product
          type: transform
          parameters: {op: uppercase}
        - id: how_many
          type: human_input
          parameters:
            prompt: How many of ${input} arrived?
        - id: receive
          type: command
          parameters:
            command: Receive stock
            inputs:
              product: {key: "${steps.product.output}"}
              quantity: ${steps.how_many.output}
        - id: report
          type: assign
          parameters:
            value: The stock is now ${steps.receive.json.Stock}.
