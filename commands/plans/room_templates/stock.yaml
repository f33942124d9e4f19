groups:
  - {name: «Warehouse», members: ["<user:$me>"]}
  - {name: «Sales leads», members: ["<user:$me>"]}

tables:
  - name: «Products»
    description: What you sell. Stock is what is left to sell, so an open order is already taken off it.
    columns:
      - {name: «Name», type: text, required: true}
      - {name: «SKU», type: text, required: true, unique: true}
      - {name: «Price», type: decimal, required: true}
      - {name: «Cost», type: decimal}
      - {name: «Stock», type: integer, required: true, default: 0}
      - {name: «Reorder at», type: integer, required: true, default: 0}
    access:
      columns:
        «Cost»: {read: in_group('«Sales leads»')}
    triggers:
      - name: «Low stock»
        "on": updated
        when: $row.[«Stock»] <= $row.[«Reorder at»] and $old.[«Stock»] > $old.[«Reorder at»]
        actions:
          - type: notify
            recipients: ["<user:$me>"]
            message: "{$row.[«Name»]} is down to {$row.[«Stock»]}. It is time to reorder."
    records:
      - {«Name»: «Green tea (sample)», «SKU»: SAMPLE-1, «Price»: 12, «Cost»: 7, «Stock»: 40, «Reorder at»: 10}
      - {«Name»: «Coffee beans (sample)», «SKU»: SAMPLE-2, «Price»: 18, «Cost»: 11, «Stock»: 25, «Reorder at»: 10}
      - {«Name»: «Teapot (sample)», «SKU»: SAMPLE-3, «Price»: 35, «Cost»: 20, «Stock»: 3, «Reorder at»: 5}

  - name: «Customers»
    description: Anyone in the room can add a customer here.
    member_access: write
    columns:
      - {name: «Name», type: text, required: true}
      - {name: «Email», type: text}
      - {name: «Phone», type: text}
    records:
      - {«Name»: «Corner café (sample)»}
      - {«Name»: «Harbour hotel (sample)»}

  - name: «Orders»
    description: A discount of more than 10% waits for approval, unless a sales lead gives it.
    columns:
      - {name: «No», type: autonumber, prefix: SO-}
      - {name: «Customer», type: link, table: «Customers», required: true}
      - {name: «Placed», type: date, required: true}
      - {name: «Sold by», type: user, required: true}
      - {name: «Discount %», type: integer, required: true, default: 0}
      - {name: «Status», type: select, options: [«Open», «Shipped», «Cancelled»], required: true, default: «Open»}
      - name: «Total»
        type: computed
        rollup: {table: «Order lines», link: «Order», function: sum, column: «Amount»}
    approval:
      approver_ids: ["<user:$me>"]
      "on": [insert]
      when: $row.[«Discount %»] > 10 and not in_group('«Sales leads»')
    records:
      - {«Customer»: «Corner café (sample)», «Placed»: <today-35>, «Sold by»: "<user:$me>", «Status»: «Shipped»}
      - {«Customer»: «Harbour hotel (sample)», «Placed»: <today-6>, «Sold by»: "<user:$me>", «Status»: «Shipped»}
      - {«Customer»: «Corner café (sample)», «Placed»: <today-1>, «Sold by»: "<user:$me>"}

  - name: «Order lines»
    description: Each line keeps the price that it was sold at.
    columns:
      - {name: «Order», type: link, table: «Orders», required: true}
      - {name: «Product», type: link, table: «Products», required: true}
      - {name: «Quantity», type: integer, required: true}
      - {name: «Price», type: decimal, required: true}
      - name: «Amount»
        type: computed
        expression: round($row.[«Quantity»] * $row.[«Price»] * (100 - $row.[«Order»].[«Discount %»]) / 100, 2)
    records:
      - {«Order»: SO-1, «Product»: «Green tea (sample)», «Quantity»: 10, «Price»: 12}
      - {«Order»: SO-2, «Product»: «Coffee beans (sample)», «Quantity»: 8, «Price»: 18}
      - {«Order»: SO-2, «Product»: «Teapot (sample)», «Quantity»: 2, «Price»: 35}
      - {«Order»: SO-3, «Product»: «Green tea (sample)», «Quantity»: 5, «Price»: 12}

  - name: «Stock changes»
    description: Each delivery, and each correction after a count.
    columns:
      - {name: «Product», type: link, table: «Products», required: true}
      - {name: «Change», type: integer, required: true}
      - {name: «Reason», type: select, options: [«Delivery», «Stocktake»], required: true}
      - {name: «Date», type: date, required: true}
      - {name: «Recorded by», type: user, required: true}

commands:
  - name: «Place an order»
    description: Sells products to a customer, and refuses when stock is short.
    visibility: chatroom
    agent_enabled: true
    agent_tool_name: place_order
    definition:
      version: 2
      inputs:
        - {name: customer, label: «Customer», type: link, table: «Customers»}
        - name: lines
          label: «Order lines»
          type: list
          min: 1
          fields:
            - {name: product, label: «Product», type: link, table: «Products»}
            - {name: quantity, label: «Quantity», type: integer, min: 1}
        - {name: discount, label: «Discount %», type: integer, min: 0, max: 100, default: 0}
      steps:
        - kind: insert
          name: «order»
          table: «Orders»
          values: {«Customer»: $input.customer, «Placed»: $today, «Sold by»: $user, «Discount %»: $input.discount}
        - kind: for_each
          in: $input.lines
          steps:
            - kind: assert
              that: $item.product.[«Stock»] >= $item.quantity
              message: Only {$item.product.[«Stock»]} of {$item.product.[«Name»]} left.
            - kind: update
              table: «Products»
              row: $item.product
              values: {«Stock»: "$row.[«Stock»] - $item.quantity"}
            - kind: insert
              table: «Order lines»
              values:
                «Order»: $«order»
                «Product»: $item.product
                «Quantity»: $item.quantity
                «Price»: $item.product.[«Price»]
        - {kind: get, name: «placed», table: «Orders», where: $row.id = $«order».id}
      output:
        «Order»: $«placed».[«No»]
        «Total»: $«placed».[«Total»]
      examples:
        - inputs: {customer: 1, lines: [{product: 1, quantity: 2}]}

  - name: «Ship an order»
    description: Marks an open order as shipped.
    visibility: chatroom
    run_if: in_group('«Warehouse»')
    agent_enabled: true
    agent_tool_name: ship_order
    definition:
      version: 2
      inputs:
        - &open_order
          name: order
          label: «Order»
          description: Only an open order.
          type: link
          table: «Orders»
          where: $row.[«Status»] = '«Open»'
      steps:
        - {kind: update, table: «Orders», row: $input.order, values: {«Status»: "'«Shipped»'"}}
      examples:
        - inputs: {order: 3}

  - name: «Cancel an order»
    description: Cancels an open order, and puts its products back in stock.
    visibility: chatroom
    agent_enabled: true
    agent_tool_name: cancel_order
    definition:
      version: 2
      inputs:
        - *open_order
      steps:
        - kind: assert
          that: $input.order.[«Sold by»] = $user or in_group('«Sales leads»')
          message: Only its seller or a sales lead can cancel an order.
          forbidden: true
        - {kind: update, table: «Orders», row: $input.order, values: {«Status»: "'«Cancelled»'"}}
        - {kind: find, name: «lines», table: «Order lines», where: "$row.[«Order»] = $input.order"}
        - kind: for_each
          in: $«lines»
          steps:
            - kind: update
              table: «Products»
              row: $item.[«Product»]
              values: {«Stock»: "$row.[«Stock»] + $item.[«Quantity»]"}
      examples:
        - inputs: {order: 3}

  - name: «Receive stock»
    description: Adds a delivery to a product’s stock.
    visibility: chatroom
    run_if: in_group('«Warehouse»')
    agent_enabled: true
    agent_tool_name: receive_stock
    definition:
      version: 2
      inputs:
        - {name: product, label: «Product», type: link, table: «Products»}
        - {name: quantity, label: «Quantity», type: integer, min: 1}
      steps:
        - {kind: update, table: «Products», row: $input.product, values: {«Stock»: "$row.[«Stock»] + $input.quantity"}}
        - kind: insert
          table: «Stock changes»
          values:
            «Product»: $input.product
            «Change»: $input.quantity
            «Reason»: "'«Delivery»'"
            «Date»: $today
            «Recorded by»: $user
      output:
        «Stock»: $input.product.[«Stock»]
      examples:
        - inputs: {product: 3, quantity: 12}

  - name: «Count stock»
    description: Corrects a product’s stock to what is on the shelf, less what open orders have yet to take.
    visibility: chatroom
    run_if: in_group('«Warehouse»')
    agent_enabled: true
    agent_tool_name: count_stock
    definition:
      version: 2
      inputs:
        - {name: product, label: «Product», type: link, table: «Products»}
        - {name: counted, label: «On the shelf», type: integer, min: 0}
      steps:
        - kind: find
          name: «lines»
          table: «Order lines»
          where: $row.[«Product»] = $input.product and $row.[«Order»].[«Status»] = '«Open»'
        - {kind: let, name: «left», value: "$input.counted - sum($«lines».[«Quantity»])"}
        - kind: insert
          table: «Stock changes»
          values:
            «Product»: $input.product
            «Change»: $«left» - $input.product.[«Stock»]
            «Reason»: "'«Stocktake»'"
            «Date»: $today
            «Recorded by»: $user
        - {kind: update, table: «Products», row: $input.product, values: {«Stock»: $«left»}}
      output:
        «Stock»: $«left»
      examples:
        - inputs: {product: 1, counted: 44}

  - name: «Add a product»
    description: Adds a product, with no stock until some is received.
    visibility: chatroom
    run_if: in_group('«Sales leads»')
    agent_enabled: true
    agent_tool_name: add_product
    definition:
      version: 2
      inputs:
        - {name: name, label: «Name», type: text}
        - {name: sku, label: «SKU», type: text}
        - {name: price, label: «Price», type: decimal, min: 0}
        - {name: cost, label: «Cost», type: decimal, min: 0, required: false}
        - {name: reorder_at, label: «Reorder at», type: integer, min: 0, default: 0}
      steps:
        - kind: insert
          table: «Products»
          values:
            «Name»: $input.name
            «SKU»: $input.sku
            «Price»: $input.price
            «Cost»: $input.cost
            «Reorder at»: $input.reorder_at
      examples:
        - inputs: {name: «Black tea», sku: TEA-2, price: 11, reorder_at: 10}

views:
  - name: «Order board»
    query: {from: «Orders», order_by: [-«Placed»]}
    layout:
      kind: board
      by: «Status»
      fields: [«Customer», «Placed», «Total»]
      moves: {«Shipped»: «Ship an order», «Cancelled»: «Cancel an order», "*": null}
  - name: «To reorder»
    query: {from: «Products», where: "$row.[«Stock»] <= $row.[«Reorder at»]", order_by: [«Stock»]}
    layout: {kind: grid}

dashboards:
  - name: «Sales and stock»
    filters:
      - {name: «Period», table: «Orders», column: «Placed»}
    tiles:
      - title: «Sales»
        chart: number
        width: third
        query:
          from: «Order lines»
          where: $row.[«Order»].[«Status»] != '«Cancelled»'
          group_by: []
          select: [{name: «Sales», value: "sum($rows.[«Amount»])"}]
      - title: «Orders to ship»
        chart: number
        width: third
        query:
          from: «Orders»
          where: $row.[«Status»] = '«Open»'
          group_by: []
          select: [{name: «Orders», value: count($rows)}]
      - {command: «Place an order», width: third}
      - title: «Sales by month»
        chart: bar
        width: half
        query:
          from: «Order lines»
          where: $row.[«Order»].[«Status»] != '«Cancelled»'
          group_by: [{name: «Month», value: "start_of($row.[«Order»].[«Placed»], 'month')"}]
          select: [{name: «Sales», value: "sum($rows.[«Amount»])"}]
          order_by: [«Month»]
      - title: «Best sellers»
        chart: bar
        width: half
        query:
          from: «Order lines»
          where: $row.[«Order»].[«Status»] != '«Cancelled»'
          group_by: [{name: «Product», value: "$row.[«Product»]"}]
          select: [{name: «Sales», value: "sum($rows.[«Amount»])"}]
          order_by: [-«Sales»]
          limit: 10
      - title: «To reorder»
        chart: table
        width: full
        query:
          from: «Products»
          where: $row.[«Stock»] <= $row.[«Reorder at»]
          select:
            - {name: «Name», value: "$row.[«Name»]"}
            - {name: «Stock», value: "$row.[«Stock»]"}
            - {name: «Reorder at», value: "$row.[«Reorder at»]"}
          order_by: [«Stock»]
