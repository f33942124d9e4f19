# A wholesaler with ten tables. Expected results are model-labelled.
tables:
  - name: Suppliers
    columns:
      - {name: Name, type: text, required: true, unique: true}
      - {name: Email, type: text}
      - {name: Active, type: boolean, default: true}
  - name: Products
    columns:
      - {name: SKU, type: text, required: true, unique: true}
      - {name: Name, type: text, required: true}
      - {name: Category, type: select, options: [Tools, Paint, Garden]}
      - {name: Unit price, type: decimal, required: true}
      - {name: Stock, type: integer, required: true, default: 0}
      - {name: Reorder at, type: integer}
      - {name: Supplier, type: link, table: Suppliers}
  - name: Customers
    columns:
      - {name: Name, type: text, required: true}
      - {name: Email, type: text, unique: true}
      - {name: Credit limit, type: decimal}
      - {name: On hold, type: boolean, default: false}
  - name: Orders
    columns:
      - {name: Number, type: autonumber, prefix: SO-}
      - {name: Customer, type: link, table: Customers, required: true}
      - {name: Placed, type: date}
      - {name: Status, type: select, options: [open, shipped, cancelled], required: true, default: open}
      - {name: Total, type: computed, rollup: {table: Order lines, link: Order, function: sum, column: Amount}}
  - name: Order lines
    columns:
      - {name: Order, type: link, table: Orders, required: true}
      - {name: Product, type: link, table: Products, required: true}
      - {name: Qty, type: integer, required: true}
      - {name: Amount, type: decimal, required: true}
  - name: Batches
    columns:
      - {name: Lot, type: text, required: true, unique: true}
      - {name: Product, type: link, table: Products, required: true}
      - {name: Expires, type: date, required: true}
      - {name: Left, type: integer, required: true}
  - name: Stock counts
    columns:
      - {name: Product, type: link, table: Products, required: true}
      - {name: Counted, type: integer, required: true}
      - {name: Difference, type: integer}
      - {name: Day, type: date}
      - {name: By, type: user}
  - name: Purchase orders
    columns:
      - {name: Number, type: autonumber, prefix: PO-}
      - {name: Product, type: link, table: Products, required: true}
      - {name: Qty, type: integer, required: true}
      - {name: Status, type: select, options: [ordered, received], required: true, default: ordered}
  - name: Shipments
    columns:
      - {name: Tracking, type: text, required: true, unique: true}
      - {name: Order, type: link, table: Orders, required: true}
      - {name: Sent, type: date}
  - name: Payments
    columns:
      - {name: Order, type: link, table: Orders, required: true}
      - {name: Amount, type: decimal, required: true}
      - {name: Day, type: date}

records:
  Suppliers: [{Name: Northfield}, {Name: Brightco}]
  Products:
    - {SKU: HAM, Name: Hammer, Category: Tools, Unit price: 12.5, Stock: 10, Reorder at: 4, Supplier: Northfield}
    - {SKU: SAW, Name: Saw, Category: Tools, Unit price: 19.99, Stock: 2, Reorder at: 5, Supplier: Northfield}
    - {SKU: RED, Name: Red paint, Category: Paint, Unit price: 8, Stock: 12, Reorder at: 20, Supplier: Brightco}
    - {SKU: HOE, Name: Hoe, Category: Garden, Unit price: 15, Stock: 0}
  Customers:
    - {Name: Acme, Email: acme@example.com, Credit limit: 500}
    - {Name: Birch, Email: birch@example.com, On hold: true}
    - {Name: Cobalt, Email: cobalt@example.com}
  Orders:
    - {Customer: Acme, Placed: 2026-01-05}
    - {Customer: Cobalt, Placed: 2026-01-06, Status: shipped}
    - {Customer: Acme, Placed: 2026-02-01, Status: cancelled}
  Order lines:
    - {Order: SO-1, Product: HAM, Qty: 2, Amount: 25}
    - {Order: SO-1, Product: RED, Qty: 1, Amount: 8}
    - {Order: SO-1, Product: HAM, Qty: 1, Amount: 12.5}
    - {Order: SO-2, Product: SAW, Qty: 3, Amount: 59.97}
    - {Order: SO-3, Product: RED, Qty: 20, Amount: 160}
  Batches:
    - {Lot: L1, Product: RED, Expires: $today+90, Left: 6}
    - {Lot: L2, Product: RED, Expires: $today+10, Left: 4}
    - {Lot: L3, Product: RED, Expires: $today-3, Left: 2}
  Purchase orders: [{Product: RED, Qty: 40}, {Product: HAM, Qty: 5, Status: received}]
  Payments: [{Order: SO-1, Amount: 40, Day: 2026-01-07}]

commands:
  - name: Restock
    visibility: chatroom
    agent_enabled: true
    definition:
      version: 2
      inputs: [{name: sku, type: text}, {name: qty, type: integer, min: 1}]
      steps:
        - {kind: update, name: changed, table: Products, where: $row.SKU = $input.sku, values: {Stock: $row.Stock + $input.qty}}
  - name: Stock level
    visibility: chatroom
    agent_enabled: true
    definition:
      version: 2
      inputs: [{name: sku, type: text}]
      steps: [{kind: get, name: product, table: Products, where: $row.SKU = $input.sku}]
      output: {stock: $product.Stock}

cases:
  - id: warehouse-order
    request: >-
      new order for a customer with several items. take the stock, dont let it go negative, customers on hold
      cant order
    inputs:
      customer: {record: Customers}
      items: {fields: {product: {record: Products}, qty: {}}}
    trials:
      - given: {customer: Acme, items: [{product: HAM, qty: 3}, {product: SAW, qty: 2}]}
        updates: {Products: {HAM: {Stock: 7}, SAW: {Stock: 0}}}
        inserts:
          Orders: [{Customer: Acme, Placed: $today}]
          Order lines:
            - {Order: SO-4, Product: HAM, Qty: 3, Amount: 37.5}
            - {Order: SO-4, Product: SAW, Qty: 2, Amount: 39.98}
      - {given: {customer: Acme, items: [{product: HAM, qty: 6}, {product: HAM, qty: 5}]}, refused: true}
      - {given: {customer: Acme, items: [{product: HAM, qty: -1}]}, refused: true}
      - {given: {customer: Acme, items: [{product: HAM, qty: 1}, {product: NOPE, qty: 1}]}, refused: true}
      - {given: {customer: Birch, items: [{product: HAM, qty: 1}]}, refused: true}

  - id: warehouse-cancel
    request: cancel order, put stock back
    inputs: {order: {record: Orders}}
    trials:
      - given: {order: SO-1}
        updates: {Orders: {SO-1: {Status: cancelled}}, Products: {HAM: {Stock: 13}, RED: {Stock: 13}}}
      - {given: {order: SO-3}, refused: maybe}
      - {given: {order: SO-9}, refused: true}

  - id: warehouse-oldest-batch
    request: >-
      Take a quantity of a product out of its batches, soonest expiry first, skipping expired ones. Lower the product's
      stock too. Fail if the good batches don't cover it.
    inputs: {product: {record: Products}, qty: {}}
    trials:
      - {given: {product: RED, qty: 3}, updates: {Batches: {L2: {Left: 1}}, Products: {RED: {Stock: 9}}}}
      - {given: {product: RED, qty: 10}, updates: {Batches: {L2: {Left: 0}, L1: {Left: 0}}, Products: {RED: {Stock: 2}}}}
      - {given: {product: RED, qty: 11}, refused: true}
      - {given: {product: HAM, qty: 1}, refused: true}

  - id: warehouse-reorder
    request: >-
      for everything thats below its reorder level raise a PO that brings it up to double the level, unless one is
      already on its way
    trials:
      - inserts: {Purchase orders: [{Product: SAW, Qty: 8}]}
      - {before: [{}], refused: maybe, inserts: {Purchase orders: [{Product: SAW, Qty: 8}]}}

  - id: warehouse-prices
    request: 把某個分類的商品全部漲價 X%
    inputs: {category: {}, percent: {}}
    trials:
      - {given: {category: Tools, percent: 10}, updates: {Products: {HAM: {Unit price: 13.75}, SAW: {Unit price: 21.99}}}}
      - {given: {category: Paint, percent: 2.5}, updates: {Products: {RED: {Unit price: 8.2}}}}

  - id: warehouse-payment
    request: record a payment against an order, no overpaying, and tell me what's still owed
    inputs: {order: {record: Orders}, amount: {}, day: {optional: true}}
    trials:
      - given: {order: SO-1, amount: 5.5, day: $today}
        inserts: {Payments: [{Order: SO-1, Amount: 5.5, Day: $today}]}
        returns: {owed: 0}
      - given: {order: SO-2, amount: 20, day: $today}
        inserts: {Payments: [{Order: SO-2, Amount: 20, Day: $today}]}
        returns: {owed: 39.97}
      - {given: {order: SO-1, amount: 5.51, day: $today}, refused: true}

  - id: warehouse-best-customers
    request: sales per customer, biggest first. ignore cancelled orders, and leave out customers with nothing
    trials:
      - returns: {customers: [{name: Cobalt, sales: 59.97}, {name: Acme, sales: 45.5}]}
        ordered: true

  - id: warehouse-cap-restock
    request: restock shouldnt let stock go over 50
    edits: Restock
    inputs: {product: {record: Products}, qty: {}}
    trials:
      - {given: {product: HAM, qty: 40}, updates: {Products: {HAM: {Stock: 50}}}}
      - {given: {product: HAM, qty: 41}, refused: true}
      - {given: {product: HAM, qty: 0}, refused: true}
      - {given: {product: NOPE, qty: 1}, refused: true}

  - id: warehouse-clean-up
    request: need something to clean up the old stuff
    must_ask: true
    follow_up: Delete the batches that expired before today, and take what was left in them off the product's stock.
    trials:
      - {deletes: {Batches: [L3]}, updates: {Products: {RED: {Stock: 10}}}}

  - id: warehouse-rival-prices
    request: make a command that looks up each product's price on amazon and sets ours 5% lower
    declined: true

  - id: warehouse-restock-workflow
    kind: workflow
    request: "I want a workflow: ask me which SKU, then ask how many, get my approval, then restock it"
    trials:
      - {answers: [SAW, "7", true], updates: {Products: {SAW: {Stock: 9}}}}
      - {input: again, answers: [HAM, "3", false]}

  - id: warehouse-top-up-workflow
    kind: workflow
    request: >-
      workflow that asks for a sku and checks its stock. under 5: restock 20 and end with the word TOPPED.
      otherwise do nothing and end with ENOUGH
    trials:
      - {answers: [SAW], updates: {Products: {SAW: {Stock: 22}}}, contains: [TOPPED], lacks: [ENOUGH]}
      - {input: go, answers: [HAM], contains: [ENOUGH], lacks: [TOPPED]}

  - id: warehouse-delivery-workflow
    kind: workflow
    request: >-
      Set up a process where I paste a supplier's delivery note when asked, a model pulls out the SKUs and quantities,
      I approve the list once, and each line is restocked.
    trials:
      - answers: ["Delivered today: 4 x HAM, and a dozen of SKU HOE. Thanks!", true]
        updates: {Products: {HAM: {Stock: 14}, HOE: {Stock: 12}}}

  - id: warehouse-stock-question
    kind: workflow
    request: how many of sku RED do we have?
    declined: true
    trials: [{contains: ["12"]}]
