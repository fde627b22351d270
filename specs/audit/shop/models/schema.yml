models:
  - name: stg_orders
    columns:
      - name: items
        data_type: integer
      - name: weight
        data_type: numeric
