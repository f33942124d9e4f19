# A small tea shop.
tables:
  - name: Products
    description: What the shop sells, and how much of it is on the shelf.
    columns:
      - {name: Name, type: text, required: true}
      - {name: SKU, type: text, required: true, unique: true}
      - {name: Kind, type: select, options: [Tea, Teaware, Snack]}
      - {name: Unit price, type: decimal, required: true}
      - {name: Stock, type: integer, required: true, default: 0}
      - {name: Reorder at, type: integer, default: 10}
      - {name: Low, type: computed, expression: "$row.Stock <= $row.[Reorder at]"}
  - name: Orders
    columns:
      - {name: Number, type: autonumber, prefix: SO-}
      - {name: Customer, type: text, required: true}
      - {name: Placed, type: date}
      - {name: Status, type: select, options: [open, shipped, cancelled], required: true, default: open}
      - {name: Total, type: computed, rollup: {table: Order lines, link: Order, function: sum, column: Amount}}
  - name: Order lines
    columns:
      - {name: Order, type: link, table: Orders, required: true}
      - {name: Product, type: link, table: Products, required: true}
      - {name: Qty, type: integer, required: true}
      - {name: Amount, type: decimal, required: true}

products:
  - [High mountain oolong, TEA-OOL, Tea, "18.00", 40]
  - [Jasmine green, TEA-JAS, Tea, "9.50", 65]
  - [Ruby black, TEA-RUB, Tea, "14.00", 22]
  - [Aged pu-erh, TEA-PUE, Tea, "32.00", 6]
  - [Roasted barley, TEA-BAR, Tea, "4.20", 80]
  - [Clay teapot, POT-CLAY, Teaware, "58.00", 12]
  - [Porcelain cup, CUP-POR, Teaware, "6.50", 48]
  - [Pineapple cake, SNK-PIN, Snack, "2.80", 120]

commands:
  - name: Place order
    description: Record an order and take its stock. Refuses when anything is short.
    visibility: chatroom
    agent_enabled: true
    definition:
      version: 2
      inputs:
        - {name: customer, label: Customer, type: text}
        - name: lines
          label: Lines
          type: list
          min: 1
          fields:
            - {name: sku, label: SKU, type: text, description: "Such as TEA-OOL or CUP-POR"}
            - {name: qty, label: Quantity, type: integer, min: 1}
      steps:
        - {kind: insert, name: order, table: Orders, values: {Customer: $input.customer, Placed: $today}}
        - kind: for_each
          name: line
          in: $input.lines
          steps:
            - {kind: get, name: product, table: Products, where: $row.SKU = upper($line.sku), message: "No product has the SKU {$line.sku}"}
            - {kind: assert, that: $product.Stock >= $line.qty, message: "Only {$product.Stock} left of {$product.Name}"}
            - {kind: update, table: Products, row: $product, values: {Stock: $row.Stock - $line.qty}}
            - kind: insert
              table: Order lines
              values: {Order: $order, Product: $product, Qty: $line.qty, Amount: "$line.qty * $product.[Unit price]"}
        - {kind: find, name: placed, table: Order lines, where: $row.Order = $order}
      output: {number: $order.Number, order_id: $order.id, total: sum($placed.Amount)}

  - name: Cancel order
    description: Cancel an open order and put its stock back.
    visibility: chatroom
    agent_enabled: true
    definition:
      version: 2
      inputs:
        - {name: order, label: Order, type: link, table: Orders, where: "$row.Status = 'open'"}
      steps:
        - {kind: update, table: Orders, row: $input.order, values: {Status: "'cancelled'"}}
        - {kind: find, name: lines, table: Order lines, where: $row.Order = $input.order}
        - kind: for_each
          name: line
          in: $lines
          steps:
            - {kind: update, table: Products, row: $line.Product, values: {Stock: $row.Stock + $line.Qty}}

  - name: Receive stock
    description: Add a delivery to a product's stock.
    visibility: chatroom
    agent_enabled: true
    definition:
      version: 2
      inputs:
        - {name: product, label: Product, type: link, table: Products}
        - {name: qty, label: Quantity, type: integer, min: 1}
      steps:
        - {kind: update, name: after, table: Products, row: $input.product, values: {Stock: $row.Stock + $input.qty}}
      output: {stock: $after.Stock}

orders:
  - {customer: Corner café, lines: [{sku: TEA-OOL, qty: 4}, {sku: SNK-PIN, qty: 24}]}
  - {customer: Station hotel, lines: [{sku: TEA-JAS, qty: 10}, {sku: CUP-POR, qty: 12}, {sku: POT-CLAY, qty: 3}]}
  - {customer: Library reading room, lines: [{sku: TEA-RUB, qty: 2}]}
