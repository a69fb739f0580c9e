-- For people: the views of docs/reports.md. Columns are only ever added, at the end.

create or replace view levels as
select stock_row.sku, level.location collate "C" as location, level.on_hand, level.held, level.committed,
       coalesce(level.safety_stock, 0) as safety_stock, coalesce(level.backorder_limit, 0) as backorder_limit,
       not coalesce(level.by_name_only, false) as auto_allocate,
       (select max(counted_at) from counts where counts.sku = stock_row.sku and counts.location = level.location
                                            and counts.on_hand is not null) as counted_at,
       -- Of its location. Its item may be not for sale as well.
       not coalesce(level.closed, false) as sellable,
       coalesce((select sum((it->>2)::bigint) from json_array_elements(level.due) it), 0)::bigint as incoming,
       coalesce((select sum((it->>2)::bigint) from json_array_elements(level.due) it where it->>1 = 'true'), 0)::bigint as presale,
       coalesce(level.unavailable, 0) as unavailable, coalesce(level.in_transit, 0) as in_transit
from stock_row, json_to_recordset(levels::json) as level(
    location text, on_hand bigint, held bigint, committed bigint, safety_stock bigint, backorder_limit bigint,
    by_name_only boolean, closed boolean, due json, unavailable bigint, in_transit bigint);

-- The figures that the API works out, for each level and for each SKU.
create or replace view level_figures as
select sku, location, on_hand, held, committed, incoming, safety_stock, backorder_limit, auto_allocate, low_stock_threshold,
       for_sale as sellable,
       case when for_sale then greatest(0, free - safety_stock) else 0 end as in_stock,
       case when for_sale then greatest(0, free + presale + backorder_limit - safety_stock) else 0 end as available,
       greatest(0, -free - presale - backorder_limit) as shortfall, unavailable, in_transit
from levels join (select sku, low_stock_threshold, sellable as item_sellable from stock) item using (sku),
     lateral (select on_hand - unavailable - held - committed as free, sellable and item_sellable as for_sale) its;

create or replace view stock_figures as
select sku, on_hand::bigint, held::bigint, committed::bigint, low_stock_threshold, coalesce(incoming, 0)::bigint as incoming,
       greatest(0, least(coalesce(in_stock, 0), cap))::bigint as in_stock,
       greatest(0, least(coalesce(available, 0), cap))::bigint as available, coalesce(shortfall, 0)::bigint as shortfall,
       coalesce(unavailable, 0)::bigint as unavailable, coalesce(in_transit, 0)::bigint as in_transit
from stock, lateral (
    select sum(incoming) as incoming, sum(shortfall) as shortfall, sum(available - shortfall) as cap,
           sum(unavailable) as unavailable, sum(in_transit) as in_transit,
           sum(in_stock) filter (where auto_allocate) as in_stock, sum(available) filter (where auto_allocate) as available
    from level_figures where level_figures.sku = stock.sku) summed
where not retired and components is null;

create or replace view movements as
select sku, (m->>0)::bigint as version, at, m->>1 as cause, m->>2 as ref, (m->>3) collate "C" as location, m->>4 as key,
       (m->>5)::bigint as on_hand_change, (m->>6)::bigint as held_change, (m->>7)::bigint as committed_change,
       (m->>8)::bigint as on_hand, (m->>9)::bigint as held, (m->>10)::bigint as committed, m->>11 as actor,
              coalesce(m->12->>'reason', (select reason from adjustments
                                   where m->>1 in ('delta', 'count') and id = m->>2 and not is_import and created_at = at)) as reason,
       coalesce((m->12->>'occurred_at')::timestamptz, at) as occurred_at, m->12->>'step' as step,
       coalesce((m->12->'unavailable'->>0)::bigint, 0) as unavailable_change,
       coalesce((m->12->'incoming'->>0)::bigint, 0) as incoming_change,
       coalesce((m->12->'in_transit'->>0)::bigint, 0) as in_transit_change,
       coalesce((m->12->'unavailable'->>1)::bigint, 0) as unavailable, coalesce((m->12->'incoming'->>1)::bigint, 0) as incoming,
       coalesce((m->12->'in_transit'->>1)::bigint, 0) as in_transit
from journal, json_array_elements(movements::json) as m;

create or replace view events as
select position - size + place as position, at, e->>0 as type, e->>1 as subject, e->2 as data
from outbox, json_array_elements(events::json) with ordinality as unpacked(e, place);

-- Every level as it was at a time.
create or replace function levels_at(moment timestamptz)
returns table (sku text, location text, on_hand bigint, held bigint, committed bigint) language sql stable as $$
    select stock.sku, level.* from stock, stock_at_version(stock.sku, version_at(stock.sku, moment)) past,
           json_to_recordset(past.levels::json) as level(location text, on_hand bigint, held bigint, committed bigint)
$$;
