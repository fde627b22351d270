select
    order_id,
    case
        when weight between 0 and 2 then 'letter'
        when weight between 3 and 20 then 'parcel'
    end as packing,
    case
        when items between 1 and 9 then 'small'
        when items >= 10 then 'large'
    end as size,
    case
        when {{ net('total') }} > 100 then 0.05
        {% if var('sale') %}
        when {{ net('total') }} > 500 then 0.10
        {% endif %}
    end as discount
from {{ ref('stg_orders') }}
where case when refund != 0 or refund is not null then 1 else 0 end = 0
